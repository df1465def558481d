"""This file writes a word's merges as one HTML page that steps through them.

The page has a frame, with a whole diagram, for each step at which a merge fires in the word. Its script
hides all the frames but one. It loads nothing, so it works offline.
"""

from dataclasses import replace
from string import Template

from bpe_explorer.analysis.why.explanation import Join, WordExplanation
from bpe_explorer.core.tokens.display import counted, label
from bpe_explorer.core.trace import LOOKUP
from bpe_explorer.figures.canvas import Look, escaped
from bpe_explorer.figures.diagram import diagram_figure, opening_of, spelled
from bpe_explorer.figures.reasons import quoted, reasons_html, summary_html

# A word is cut short at this many base symbols. Each frame is a whole picture, so the file grows as the
# square of this number.
MOST_SYMBOLS = 80

_PAGE = Template("""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>$title</title>
<style>
body { font: 18px/1.5 system-ui, sans-serif; color: $ink; background: $page; margin: 0 auto;
       padding: 16px 24px; max-width: 1280px; accent-color: $accent; }
h1 { font-size: 1.4em; margin: 0; }
h2 { font-size: 1.1em; font-weight: 400; margin: 0; }
header p, em { color: $muted; font-style: normal; margin: 0; }
code { font: 1em monospace, monospace; background: $chip; border-radius: 4px; padding: 0 4px; }
nav { display: flex; flex-wrap: wrap; gap: 8px; align-items: center; margin: 14px 0; }
nav input { flex: 1; min-width: 120px; }
button { font: inherit; color: inherit; background: $chip; border: 1px solid $line; border-radius: 6px;
         padding: 4px 14px; cursor: pointer; }
button[aria-disabled=true] { color: $muted; cursor: default; }
#play { color: $on_accent; background: $accent; border-color: $accent; min-width: 5em; }
:focus-visible { outline: 2px solid $accent; outline-offset: 2px; }
section div { display: flex; flex-wrap: wrap; gap: 0 16px; align-items: flex-start; }
svg { max-width: 100%; height: auto; }
ul { flex: 1 1 320px; list-style: none; margin: 24px 0; padding: 0; font-size: 0.9em; }
li { margin-bottom: 10px; }
</style>
<header><h1>$heading</h1><p><bdi>$name</bdi></p></header>
<nav aria-label="Steps">
<button id="first" title="Home">First</button>
<button id="back" title="Left arrow">Back</button>
<button id="play" title="Space">Play</button>
<button id="next" title="Right arrow">Next</button>
<button id="last" title="End">Last</button>
<input id="slider" type="range" min="0" max="$last" value="0" aria-label="Step" autocomplete="off">
</nav>
<main aria-live="polite">
$frames
</main>
<script>
const frames = [...document.querySelectorAll("section")], last = frames.length - 1;
const control = id => document.getElementById(id);
let current = 0, timer = null;

function show(wanted) {
  current = Math.max(0, Math.min(last, wanted));
  frames.forEach((frame, at) => { frame.hidden = at !== current; });
  control("slider").value = current;
  control("slider").setAttribute("aria-valuetext", frames[current].querySelector("h2").textContent);
  for (const id of ["first", "back"]) control(id).setAttribute("aria-disabled", current === 0);
  for (const id of ["next", "last"]) control(id).setAttribute("aria-disabled", current === last);
  if (current === last) pause();
}
function pause() {
  clearInterval(timer);
  timer = null;
  control("play").textContent = "Play";
}
function go(wanted) {
  pause();
  show(wanted);
}
function play() {
  if (timer || !last) return pause();
  if (current === last) show(0);
  timer = setInterval(() => show(current + 1), 1100);
  control("play").textContent = "Pause";
}

const actions = {
  first: () => go(0), back: () => go(current - 1), next: () => go(current + 1), last: () => go(last), play,
};
const keys = {Home: "first", ArrowLeft: "back", ArrowRight: "next", End: "last", " ": "play"};
for (const id in actions) control(id).addEventListener("click", actions[id]);
control("slider").addEventListener("input", event => go(Number(event.target.value)));
document.addEventListener("keydown", event => {
  const pressesButton = event.key === " " && event.target.tagName === "BUTTON";
  if (!keys[event.key] || pressesButton || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  actions[keys[event.key]]();
});
show(0);
</script>
</html>
""")


def stepping_page(name: str, word: WordExplanation, look: Look) -> str:
    """Return the whole page for a word. `name` is that of its tokenizer."""
    shown = opening_of(word, MOST_SYMBOLS)
    steps = sorted({0} | {join.step for join in shown.joins})
    bare_look = replace(look, is_transparent=True, has_caption=False)
    frames = []
    for step in steps:
        hidden = " hidden" if step > 0 else ""
        diagram = diagram_figure(name, word, step, most=MOST_SYMBOLS).picture(bare_look).svg
        summary = ""
        reasons = ""
        if step == steps[-1]:  # No later step changes the word, so its reasons are those of the last.
            summary = summary_html(word, word.tokenizer.last_step)
            reasons = reasons_html(shown, word.tokenizer.last_step)
        heading = f"<h2>{_heading(shown, step)}</h2>"
        frames.append(f"<section{hidden}>{heading}{summary}<div>\n{diagram}{reasons}</div></section>")

    colours = look.colours
    return _PAGE.substitute(
        page="transparent" if look.is_transparent else colours.surface,
        ink=colours.ink,
        muted=colours.muted,
        line=colours.line,
        chip=colours.chip,
        accent=colours.accent,
        on_accent=colours.on_accent,
        title=escaped(f"The merges of “{spelled(word)}”"),
        heading=f"The merges of {quoted(spelled(word))}",
        name=escaped(name),
        last=len(steps) - 1,
        frames="\n".join(frames),
    )


def _heading(word: WordExplanation, step: int) -> str:
    """Say what happens at a step, as in "Step 7 joins l + o → lo: 2 tokens"."""
    events = []
    for join in word.joins:
        if join.step == step:
            event = _describe(word, join)
            if event not in events:  # One merge can fire at several places.
                events.append(event)
    what_happens = ", and ".join(events) if events else "is before any merge"
    _, ids = word.trace.tokens_at(step, word.first, word.stop)
    return f"<strong>Step {step:,}</strong> {what_happens}: {counted(len(ids), 'token')}"


def _describe(word: WordExplanation, join: Join) -> str:
    """Say how one token was made: by a merge, or by looking its whole piece up in the vocabulary."""

    def quoted_token(token: int) -> str:
        return quoted(label(word.tokenizer.token(token)))

    made = word.trace.id_of(join.first, join.stop)
    if join.merge == LOOKUP:
        return f"takes {quoted_token(made)} whole, as it is in the vocabulary"
    left, right = word.tokenizer.merges[join.merge - 1]  # Merges are numbered from 1.
    return f"joins {quoted_token(left)} + {quoted_token(right)} → {quoted_token(made)}"
