// Moves cards: by dragging, by keys and through the dialog.
import { load, pause, send, tell } from "./page.js";

const dialog = document.getElementById("mover");
const form = document.getElementById("move");
const linkOf = (card) => card.querySelector(".title");

export const statuses = () => [...form.elements.status].map((choice) => choice.value);

// beside gives the nearest column to one side that the card can enter.
export function beside({ dataset: { status: from, type, reviewed } }, step) {
  const enters = {
    in_progress: from === "todo" && type !== "plan",
    in_review: reviewed === "true" && step > 0 && type !== "plan",
  };
  const all = step > 0 ? statuses() : statuses().reverse();
  return all.slice(all.indexOf(from) + 1).find((status) => enters[status] ?? true);
}

// keep asks the board to show a card even where it falls past a column's limit.
function keep(card) {
  const address = new URL(location);
  address.searchParams.set("keep", card.id.slice("card-".length));
  history.replaceState(null, "", address);
}

// demand says what a move needs that one key or drag cannot give: text, or a second look.
function demand({ status: from, type, asks }, to) {
  if (to === "blocked") return { text: "Why is it blocked?" };
  if (to === "done" && from === "in_review") return { button: "Approve" };
  if (to === "done" && type === "human_input") return { button: "Answer", text: "Your answer" };
  if (to === "done" && asks === "question") return { button: "Answer" };
  if (to === "todo" && from === "in_review" && type !== "approval") return { button: "Send back", text: "What is wrong?" };
  if (to === "canceled" && type === "approval") return { button: "Cancel the request" };
  if (from === "in_review") return {};
}

// What the dialog knows of its task.
let shown;

function explain() {
  const { status, message } = form.elements;
  const { text, button = "Move" } = demand(shown, status.value) ?? {};
  message.required = Boolean(text);
  message.placeholder = text ?? (status.value === "done" ? "The result, if there is one" : "A comment, if you like");
  form.querySelector("[data-sends]").textContent = button;
}

export function ask(card, status) {
  // A message stays for as long as it has not been sent, and the dialog is about the same task.
  if (form.getAttribute("action") !== linkOf(card).href) form.reset();
  keep(card);
  shown = { ...card.dataset };
  delete form.elements.version.dataset.latest;
  form.setAttribute("action", linkOf(card).href);
  form.elements.version.value = card.dataset.version;
  form.elements.status.value = status ?? card.dataset.status;
  form.querySelector(".refusal").textContent = "";
  dialog.querySelector("h2").textContent = `Move “${linkOf(card).textContent}”`;
  explain();
  form.onchange = explain;
  linkOf(card).focus();
  dialog.onclose = () => linkOf(card).focus();
  dialog.showModal();
  (status ? form.elements.message : form.querySelector(":checked")).focus();
}

// catchUp shows what has become of the dialog's task after a refusal, so that the person can accept that and send again.
export async function catchUp() {
  const address = form.getAttribute("action");
  const page = await load(address);
  const latest = page?.querySelector(".move [name=version]")?.value;
  if (!latest || latest === form.elements.version.value || address !== form.getAttribute("action")) return;
  const status = page.querySelector(".lead .status");
  shown = { ...shown, status: status.dataset.status };
  explain();
  const link = form.querySelector(".outdated a");
  link.href = address;
  link.textContent = `“${page.querySelector("h1").textContent}”, ${status.textContent}`;
  form.elements.version.dataset.latest = latest;
}

export async function move(card, status) {
  if (!status || status === card.dataset.status || card.ariaBusy) return;
  if (demand(card.dataset, status)) return ask(card, status);
  keep(card);
  card.ariaBusy = "true";
  const refusal = await send(linkOf(card).href, { status, version: card.dataset.version });
  card.ariaBusy = null;
  if (refusal) tell("error", refusal);
  else if (card.contains(document.activeElement)) card.scrollIntoView({ block: "nearest", inline: "nearest" });
}

let dragged;

function aim(column) {
  for (const other of document.querySelectorAll(".column")) other.classList.toggle("target", other === column);
}

function letGo() {
  dragged?.classList.remove("dragged");
  dragged = undefined;
  aim();
  pause(false);
}

document.addEventListener("dragstart", (event) => {
  if (!(dragged = event.target.closest?.(".card"))) return;
  event.dataTransfer.setData("text/plain", dragged.querySelector(".id").textContent);
  event.dataTransfer.effectAllowed = "move";
  dragged.classList.add("dragged");
  pause(true);
});
for (const type of ["dragenter", "dragover"]) {
  document.addEventListener(type, (event) => {
    const column = dragged && event.target.closest?.(".column");
    if (column) event.preventDefault();
    aim(column);
  });
}
document.addEventListener("drop", (event) => {
  if (!dragged) return;
  event.preventDefault();
  move(dragged, event.target.closest(".column")?.dataset.column);
  letGo();
});
document.addEventListener("dragend", letGo);
