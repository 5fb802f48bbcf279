"""Finds things in a drawn explorer. `view` is a page, or the locator of a cell's output."""

import re

import pytest

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect


def block(view, label):
    return view.locator(f'.nl-cfg .nl-block:not(.is-leaving):has(> .nl-title:text-is("{label}"))')


def tree_node(view, label):
    return view.locator(f'.nl-node:not(.is-leaving):has(> .nl-name:text-is("{label}"))')


def definition(view, label):
    return view.locator(f'.nl-cfg .nl-def:text-is("{label}")')


def live(view, label, side):
    return view.locator(f'tr[data-block="{label}"] .nl-live-{side} .nl-chip')


def titles(view, selector):
    return view.locator(f".nl-cfg .nl-block{selector} > .nl-title")


def box(view, label):
    """A card is redrawn as answers come in, and one caught in the act has no box."""
    card = block(view, label).locator(".nl-card")
    return next(filter(None, (card.bounding_box() for _ in range(10))))


def has_class(name):
    return re.compile(rf"(^| ){name}( |$)")


def press(view, *keys, step=None, edit=None):
    """Presses keys, and waits until the given step or edit is drawn."""
    root = view.locator(".nl").first
    for key in keys:
        expect(root).not_to_have_class(has_class("is-waiting"))
        root.press(key)
    for name, wanted in (("step", step), ("edit", edit)):
        if wanted is not None:
            expect(root).to_have_attribute(f"data-{name}", str(wanted))
