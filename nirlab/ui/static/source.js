// The program that the shader came from, linked line to instruction.
import { remember } from "./dom.js";
import { classes, element, h } from "./sketches.js";
import { selectAmong } from "./moves.js";
import { RowList } from "./rows.js";

const KEYWORDS =
  "def if elif else for while do in return break continue switch case discard and or not struct const uniform layout void";
const TOKEN = new RegExp(`(\\b(?:${KEYWORDS.replaceAll(" ", "|")})\\b)|(\\b\\d[\\w.]*)`);

export function sourceOf(store) {
  const source = store.link.peek("source", store.scene.track);
  return source?.text === undefined ? null : source;
}

function highlight(line, language) {
  const start = line.indexOf(language === "python" ? "#" : "//");
  const [code, comment] = start < 0 ? [line, ""] : [line.slice(0, start), line.slice(start)];
  const kinds = [null, "span.nl-op", "span.nl-number"];
  const parts = code
    .split(TOKEN)
    .map((text, i) => (text && kinds[i % 3] ? h(kinds[i % 3], {}, text) : text));
  return h("span", {}, parts, h("span.nl-comment", {}, comment));
}

export function sourceView(store) {
  const list = new RowList("nl-lines", 18);
  const el = element("div.nl-view.nl-source", {}, list.el);
  const split = remember(
    (source) => source?.text.trimEnd().split(/\r\n|\r|\n/) ?? ["This shader has no source."],
  );

  const draw = remember(({ frame, base, marks, current }, source, selection) => {
    const lines = split(source);
    const rows = [...frame.places.keys()]
      .map((id) => frame.rows.get(id))
      .filter((row) => row?.line);
    const byLine = Map.groupBy(rows, (row) => row.line);
    const lineOf = (id) => (frame.rows.get(id) ?? base.rows.get(id))?.line;
    const changed = new Set([...marks.keys()].map(lineOf));
    const chosen = new Set((frame.blocks.get(selection)?.rows ?? [selection]).map(lineOf));
    const longest = lines.reduce((most, line) => Math.max(most, line.length), 0);
    el.style.setProperty("--nl-lines", lines.length);
    el.closest(".nl-left")?.style.setProperty("--nl-columns", longest);
    list.show(lines.length, (i) => {
      const ids = (byLine.get(i + 1) ?? []).map((row) => row.id);
      const names = classes(chosen.has(i + 1) && "is-chosen", !ids.length && "is-idle");
      const help = ids.length
        ? `Instructions from this line: ${ids.length}. Click to go through them.`
        : null;
      return h(
        "div.nl-line.nl-row",
        {
          class: names,
          "data-line": i + 1,
          "data-key": i,
          "data-help": help,
          onclick: () => selectAmong(store, ids, 1),
        },
        h("span.nl-index", {}, String(i + 1)),
        h("span.nl-sign", {}, changed.has(i + 1) && "~"),
        highlight(lines[i], source?.language),
      );
    });
    const wanted = [...chosen, lineOf(current?.touches[0])].find(Boolean);
    list.reveal(wanted ? wanted - 1 : -1);
  });

  return { el, update: () => draw(store.scene, sourceOf(store), store.at.selection) };
}
