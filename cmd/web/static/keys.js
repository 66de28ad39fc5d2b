// The keyboard. The help dialog in the layout lists these keys.
import { ask, beside, move, statuses } from "./cards.js";

const stops = (within) => [...within.querySelectorAll("[data-stop]")];

function down(step) {
  const here = document.activeElement;
  const all = stops(here.closest(".column") ?? document);
  const at = all.findIndex((stop) => stop === here || stop.closest(".entry, .node")?.contains(here));
  all[at < 0 ? 0 : at + step]?.focus();
}

function across(step) {
  const here = document.activeElement;
  const columns = [...document.querySelectorAll(".column:has(.card)")];
  const at = columns.indexOf(here.closest(".column"));
  if (at < 0) return down(0);
  const there = columns[at + step] ? stops(columns[at + step]) : [];
  there[Math.min(stops(columns[at]).indexOf(here), there.length - 1)]?.focus();
}

// actionOf gives what a key does where the focus is now, if anything.
function actionOf({ key, shiftKey, target }) {
  const card = target.closest(".card");
  const onBoard = document.body.dataset.page === "board";
  const sideways = { ArrowLeft: -1, ArrowRight: 1, h: -1, l: 1, H: -1, L: 1 }[key];
  const upright = { j: 1, k: -1, ...((onBoard || target.matches("[data-stop]")) && { ArrowDown: 1, ArrowUp: -1 }) }[key];
  const control = document.querySelector(`[data-key="${CSS.escape(key)}"]`);

  // A key that is meant to move a card never picks another, which the next press would move.
  if (sideways && shiftKey) return card && (() => move(card, beside(card, sideways)));
  if (card && /^[1-7]$/.test(key)) return () => move(card, statuses()[key - 1]);
  if (card && key === "m") return () => ask(card);
  if (key === "e" && target.matches("[data-stop][href^='/tasks/']")) return () => location.assign(`${target.href}/edit`);
  if (onBoard && sideways) return () => across(sideways);
  if (upright) return () => down(upright);
  if (control) return () => (control.matches("input, textarea") ? control.focus() : control.click());
  if (key === "/") return () => location.assign("/#search");
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing || event.altKey) return;
  if (event.ctrlKey || event.metaKey) {
    if (key === "Enter") target.form?.querySelector("[data-sends]")?.click();
    return;
  }
  if (document.querySelector("dialog[open]")) return;
  let action;
  if (!target.matches("input, textarea, select")) action = actionOf(event);
  else if (key === "Escape") action = () => target.blur();
  else if (target.type === "search" && key === "ArrowDown") action = () => down(1);
  if (action) {
    event.preventDefault();
    action();
  }
});
