// Saves the editor's form, and leaves the page only once the board has taken the text.
import { carry, load, noticesIn, post, tell } from "./page.js";

let unsaved = false;

export async function save(form, submitter) {
  const fields = new FormData(form, submitter);
  const focused = document.activeElement;
  // Nothing can be typed or sent meanwhile: a second click would create the task twice.
  form.inert = true;
  const { response, next, refusal } = await post(form.getAttribute("action"), fields);
  if (!refusal) {
    unsaved = false;
    carry(next);
    return location.assign(response.url);
  }
  // A refused form comes back as the task is now, with the changes on top.
  const again = next?.getElementById("editor");
  if (again) {
    form.replaceWith(again);
    for (const [tone, text] of noticesIn(next)) tell(tone, text);
  } else {
    form.inert = false;
    tell("error", refusal);
  }
  document.getElementById(focused.id)?.focus();
}

let suggesting;

// suggest offers the tasks that match what follows the field's last comma. A browser
// compares suggestions with the whole field, so each begins with what precedes that.
async function suggest(field) {
  const typed = field.value;
  const [, before, search] = typed.match(/^(.*,\s*)?(.*)$/);
  const page = await load(`${location.pathname}?${new URLSearchParams({ q: search })}`);
  if (!page || field.value !== typed) return;
  const { options } = page.getElementById("tasks");
  field.list.replaceChildren(...[...options].map(({ value, label }) => new Option((before ?? "") + label, (before ?? "") + value)));
}

for (const type of ["input", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    if (target.list?.id !== "tasks") return;
    clearTimeout(suggesting);
    suggesting = setTimeout(suggest, 120, target);
  });
}
document.addEventListener("input", ({ target }) => {
  unsaved ||= target.form?.matches("#editor");
});
addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});
// Back may show the page just as it was left, with a form that has been sent.
addEventListener("pageshow", () => {
  if (document.getElementById("editor")?.inert) location.reload();
});
