"""A word's merges as one HTML file that steps through them. It loads nothing, so it works offline."""

from dataclasses import replace
from string import Template

from bpe_explorer.analysis.why.explanation import WordExplanation
from bpe_explorer.core.tokens.display import counted, label
from bpe_explorer.core.trace import LOOKUP
from bpe_explorer.figures.canvas import Look, escaped
from bpe_explorer.figures.diagram import diagram_figure, opening_of, spelled
from bpe_explorer.figures.reasons import quoted, reasons_html

MOST_SYMBOLS = 80  # each step is a whole picture, so the file grows as the square of this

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
    shown, colours = opening_of(word, MOST_SYMBOLS), look.colours
    steps = sorted({0, *(join.step for join in shown.joins)})
    bare = replace(look, is_transparent=True, has_caption=False)
    frames = (
        f"<section{' hidden' * (step > 0)}><h2>{_what_happens(shown, step)}</h2><div>\n"
        f"{diagram_figure(name, word, step, MOST_SYMBOLS).picture(bare).svg}"
        f"{reasons_html(shown, step) if step == steps[-1] else ''}</div></section>"
        for step in steps
    )
    return _PAGE.substitute(
        vars(colours),
        page="transparent" if look.is_transparent else colours.surface,
        title=escaped(f"The merges of “{spelled(word)}”"),
        heading=f"The merges of {quoted(spelled(word))}",
        name=escaped(name),
        last=len(steps) - 1,
        frames="\n".join(frames),
    )


def _what_happens(word: WordExplanation, step: int) -> str:
    tokenizer = word.tokenizer
    count = counted(len(word.trace.tokens_at(step, word.first, word.stop)[0]), "token")
    said = []
    for join in (join for join in word.joins if join.step == step):
        made = quoted(label(tokenizer.token(word.trace.id_of(join.first, join.stop))))
        if join.merge == LOOKUP:
            said.append(f"takes {made} whole, as it is in the vocabulary")
        else:
            left, right = (quoted(label(tokenizer.token(part))) for part in tokenizer.merges[join.merge - 1])
            said.append(f"joins {left} + {right} → {made}")
    what = ", and ".join(dict.fromkeys(said)) or "is before any merge"
    return f"<strong>Step {step:,}</strong> {what}: {count}"
