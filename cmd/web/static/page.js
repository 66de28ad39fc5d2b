// Keeps the page equal to what the server would render now, and sends forms without leaving it.
import { morph } from "./morph.js";

const notices = document.getElementById("notices");
const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

// load gives one of the board's pages, or nothing if that fails.
export async function load(address) {
  const response = await fetch(address).catch(() => {});
  if (response?.ok) return parse(response);
}

// noticesIn gives the tone and text of each notice on a page.
export const noticesIn = (page) => [...page.querySelectorAll(".notice")].map((notice) => [notice.classList[1], notice.firstElementChild.textContent]);

function show(notice) {
  notices.append(notice);
  if (notice.classList.contains("success")) setTimeout(() => notice.remove(), 4000);
}

export function tell(tone, text) {
  const element = (name, properties) => Object.assign(document.createElement(name), properties);
  const notice = element("div", { className: `notice ${tone}` });
  const dismiss = element("button", { className: "quiet", textContent: "×", ariaLabel: "Dismiss" });
  dismiss.toggleAttribute("data-dismisses");
  notice.append(element("p", { className: "sentence", textContent: text }), dismiss);
  show(notice);
}

// An answer is shown only if nothing was asked for after it.
let asked = 0;
let fetching = false;
let owed = false;
let paused = false;

const keep = (draft) => tell("warning draft", `That was settled while you were writing. You wrote:\n${draft}`);

function adopt(next) {
  document.title = next.title;
  document.body.dataset.revision = next.body.dataset.revision;
  morph(document.getElementById("nav"), next.getElementById("nav"));
  if (document.body.dataset.page !== next.body.dataset.page) return;
  if (document.body.dataset.page === "editor") {
    for (const part of document.querySelectorAll("[data-live]")) morph(part, next.getElementById(part.id));
    return;
  }
  morph(document.getElementById("main"), next.getElementById("main")).forEach(keep);
}

export async function refresh() {
  owed = true;
  if (fetching) return;
  fetching = true;
  while (owed && !paused) {
    owed = false;
    const mine = ++asked;
    const address = location.href;
    const began = performance.now();
    try {
      const response = await fetch(address);
      const next = await parse(response);
      if (paused || mine !== asked || address !== location.href) owed = true;
      else if (response.ok) adopt(next);
      else if (next.querySelector(".notice.error") && !notices.querySelector(".error")) show(next.querySelector(".notice"));
    } catch {
      // The event stream says that the server is gone, and when it is back.
    }
    // On a board that never rests, a page keeps the server busy for half of the time at most.
    await new Promise((resume) => setTimeout(resume, Math.min(performance.now() - began, 5000)));
  }
  fetching = false;
}

// pause holds updates back, as while a card is being dragged.
export function pause(on) {
  paused = on;
  if (!on && owed) refresh();
}

// post gives the board's answer to a form, with a refusal unless the board has taken it.
export async function post(address, fields) {
  for (const old of notices.querySelectorAll(".notice:not(.draft)")) old.remove();
  try {
    const response = await fetch(address, { method: "POST", body: new URLSearchParams(fields) });
    const next = await parse(response);
    if (response.redirected) return { response, next };
    return { next, refusal: (next.querySelector(".notice p") ?? next.body).textContent || `The answer was ${response.status}.` };
  } catch {
    return { refusal: "The board did not answer. Is taskboard serve still running?" };
  }
}

// send posts fields and shows the result. It returns the refusal, if there is one.
// A form's text is cleared only once the board has taken it.
export async function send(address, fields, form) {
  const { response, next, refusal } = await post(address, fields);
  if (refusal) {
    const draft = form?.elements.message?.value;
    if (draft?.trim() && !form.isConnected) keep(draft);
    refresh();
    return refusal;
  }
  form?.reset();
  asked++;
  next.querySelectorAll(".notice").forEach(show);
  if (response.ok) adopt(next);
}

// carry keeps an answer's notices, which the server gives once, for the page that this tab opens next.
export function carry(next) {
  sessionStorage.notices = JSON.stringify(noticesIn(next));
}

notices.querySelectorAll(".notice").forEach(show);
for (const [tone, text] of JSON.parse(sessionStorage.notices ?? "[]")) tell(tone, text);
delete sessionStorage.notices;
const address = new URL(location);
if (address.searchParams.has("notice")) {
  address.searchParams.delete("notice");
  history.replaceState(null, "", address);
}
