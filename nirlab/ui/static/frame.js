// The shader at one moment, as `frames.py` describes it. A frame never changes once it is made.

/**
 * An instruction, an if or a loop.
 * @typedef {object} Row
 * @property {number} id
 * @property {string} label how other rows refer to its value, or ""
 * @property {string} shape
 * @property {string} text
 * @property {number[]} srcs
 * @property {number | string} meaning equal for rows that differ at most in numbering
 * @property {number} line in the source, or 0
 * @property {number} [origin] what it was copied or lowered from
 * @property {number[]} [from] a phi's predecessor for each source
 * @property {any} [parts] of a wide phi: the row as it was sent
 * @property {number} [writes] the register that it stores to
 *
 * @typedef {{id: number, label: string, succs: number[], origin: number, rows: number[]}} Block
 */

export class Frame {
  constructor() {
    /** @type {Map<number, Row>} */
    this.rows = new Map();
    /** @type {Map<number, Block>} */
    this.blocks = new Map();
    this.functions = [];
    this.entry = null;
    this.head = [];
    this.layouts = {};
    this.loose = []; // built, and in no block yet
    this.outside = []; // words for the lists that are in no function
    this.lifted = new Map(); // the trees of extracted lists, by their first node
    this.faults = [];
    this.cache = {};
  }

  static from({ columns, blocks, ...rest }) {
    const [idSteps, labels, shapes, texts, near, meaningSteps, lines, more] = columns;
    const meanings = totals(meaningSteps);
    const rows = totals(idSteps).map((id, i) => {
      const srcs = near[i].map((distance) => id - distance);
      return [id, labels[i], shapes[i], texts[i], srcs, meanings[i], lines[i], more[i]];
    });
    const frame = Object.assign(new Frame(), rest);
    frame.take(rows, blocks);
    return frame;
  }

  take(rows, blocks) {
    for (const [id, label, shape, text, srcs, meaning, line, more] of rows) {
      const row = { id, label, shape, text, srcs, meaning, line };
      if (more) Object.assign(row, more);
      this.rows.set(id, more?.operands ? assembled(row) : row);
    }
    for (const [id, label, succs, origin, held] of blocks) {
      this.blocks.set(id, { id, label, succs, origin, rows: held });
    }
  }

  but(fields) {
    return Object.assign(new Frame(), this, { cache: {} }, fields);
  }

  /** The frame after some edits. */
  patched(patches) {
    const restart = patches.findLastIndex((patch) => patch.frame);
    const start = restart < 0 ? this : Frame.from(patches[restart].frame);
    const frame = start.but({ rows: new Map(start.rows), blocks: new Map(start.blocks) });
    frame.functions = start.functions.map((fn) => ({ ...fn, tree: [...fn.tree] }));
    frame.lifted = new Map(start.lifted);
    const loose = new Set(start.loose);
    const ownRows = (id) => {
      const block = frame.blocks.get(id);
      if (!block) return []; // It is outside the function, and is sent whole when it comes in.
      if (block === start.blocks.get(id)) frame.blocks.set(id, { ...block, rows: [...block.rows] });
      return frame.blocks.get(id).rows;
    };
    const drafts = new Map(); // the edited parts of wide phis, by row
    for (const patch of patches.slice(restart + 1)) {
      for (const [id, at, value, predecessor, text] of patch.operands ?? []) {
        const row = frame.rows.get(id);
        if (!row) continue; // It is outside the function too.
        if (!drafts.has(row)) drafts.set(row, structuredClone(row.parts));
        const { srcs, from, operands } = drafts.get(row);
        [srcs[at], from[at], operands[at]] = [value, predecessor, text];
      }
      if (patch.built) loose.add(patch.built);
      if (patch.place) {
        const [id, block, following] = patch.place;
        const rows = ownRows(block);
        rows.splice(following ? rows.indexOf(following) : rows.length, 0, id);
        loose.delete(id);
      }
      if (patch.drop) {
        const rows = ownRows(patch.drop[1]);
        rows.splice(rows.indexOf(patch.drop[0]), 1);
      }
      if (patch.shift) {
        const [source, first, target] = patch.shift; // `first` is 0 for all, and null for none.
        const rows = ownRows(source);
        const moved = first === null ? [] : rows.splice(first && rows.indexOf(first));
        const block = frame.blocks.get(target);
        frame.blocks.set(target, { ...block, rows: [...(block?.rows ?? []), ...moved] });
      }
      const blocks = (patch.blocks ?? []).map(([id, label, succs, origin, held]) => {
        return [id, label, succs, origin, held ? [...held] : ownRows(id)];
      });
      frame.take(patch.rows ?? [], blocks);
      if (patch.without) frame.functions = frame.functions.filter(({ id }) => id !== patch.without);
      if (patch.tree) {
        const [id, at, count, items] = patch.tree;
        const fn = frame.functions.find((each) => each.id === id);
        const arriving = Array.isArray(items) ? items : frame.lifted.get(items);
        if (count) frame.lifted.set(fn.tree[at], fn.tree.slice(at, at + count));
        frame.lifted.delete(arriving[0]);
        fn.tree = fn.tree.slice(0, at).concat(arriving, fn.tree.slice(at + count));
      }
      frame.outside = patch.outside ?? frame.outside;
      frame.layouts = patch.layouts ?? frame.layouts;
    }
    for (const [row, parts] of drafts) {
      if (frame.rows.get(row.id) === row) frame.rows.set(row.id, assembled(parts));
    }
    frame.loose = [...loose];
    return frame;
  }

  lazy(name, compute) {
    return (this.cache[name] ??= compute());
  }

  /**
   * Where each node that is in a function stands: the function, the block that holds or precedes
   * it, and the if or loop around that block.
   * @returns {Map<number, {fn: any, block: Block, parent: number | null}>}
   */
  get places() {
    return this.lazy("places", () => {
      const places = new Map();
      for (const fn of this.functions) {
        const open = [];
        let place = { fn, block: null, parent: null };
        for (const item of [...fn.tree, fn.end]) {
          const block = this.blocks.get(item);
          if (block) {
            place = { fn, block, parent: open.at(-1) ?? null };
            places.set(item, place);
            for (const id of block.rows) places.set(id, place);
          } else if (typeof item === "number") {
            places.set(item, { ...place, parent: open.at(-1) ?? null });
            open.push(item);
          } else if (item === "end") open.pop();
        }
      }
      return places;
    });
  }

  has(id) {
    return this.places.has(id) || this.loose.includes(id);
  }

  /** The ifs and loops around a node, innermost first. */
  ancestors(id) {
    const found = [];
    for (let at = this.places.get(id)?.parent; at; at = this.places.get(at).parent) found.push(at);
    return found;
  }

  /** @returns {Block[]} in source order, the end block last */
  blocksOf(fn) {
    const all = () => [...fn.tree, fn.end].map((item) => this.blocks.get(item)).filter(Boolean);
    return this.lazy(`blocks of ${fn.id}`, all);
  }

  /** @returns {Row[]} */
  usersOf(id) {
    const users = this.lazy("users", () => {
      const found = new Map();
      for (const each of this.places.keys()) {
        const row = this.rows.get(each);
        for (const src of new Set(row?.srcs)) {
          if (!found.has(src)) found.set(src, []);
          found.get(src).push(row);
        }
      }
      return found;
    });
    return users.get(id) ?? [];
  }

  /** What a sentence calls a node. */
  name(id) {
    const row = this.rows.get(id);
    if (!row) return this.blocks.get(id)?.label ?? "?";
    return row.label || row.text.split(" ", isIf(row) ? 2 : 1).join(" ");
  }
}

/** A wide phi comes in parts, so that an edit of one source need not send them all. */
function assembled(parts) {
  const { text, meaning, srcs, from, operands } = parts;
  const inOrder = operands.toSorted((a, b) => a.indexOf(":") - b.indexOf(":") || (a < b ? -1 : 1));
  const edges = srcs.map((src, at) => `${from[at]}:${src}`).sort();
  const whole = `phi ${inOrder.join(", ")}${text.slice("phi".length)}`;
  return { ...parts, parts, text: whole, meaning: `${meaning} ${edges}` };
}

/** Undoes `differences` in `frames.py`. */
export function totals(differences) {
  let total = 0;
  return differences.map((difference) => (total += difference));
}

export function isIf(row) {
  return !row.label && row.text.startsWith("if ");
}

export function isLoop(row) {
  return !row.label && /^loop\b/.test(row.text);
}
