// Saves the editor's form, and leaves the page only once the board has taken the text.
import { carry, post, tell } from "./page.js";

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
    for (const { classList, firstElementChild } of next.querySelectorAll(".notice")) tell(classList[1], firstElementChild.textContent);
  } else {
    form.inert = false;
    tell("error", refusal);
  }
  document.getElementById(focused.id)?.focus();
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
