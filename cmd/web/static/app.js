// Every page works without script. This adds live updates, keys and dragging.
import { ask, catchUp } from "./cards.js";
import { save } from "./editor.js";
import "./keys.js";
import "./live.js";
import "./now.js";
import { refresh, send, tell } from "./page.js";
import "./run.js";

function filter(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", query.size ? `/?${query}` : "/");
  refresh();
}

let typing;

document.addEventListener("input", ({ target: { form } }) => {
  if (!form?.matches("#filters")) return;
  clearTimeout(typing);
  typing = setTimeout(filter, 120, form);
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  // A form that leads to another page is left to the browser.
  if (form.method === "dialog" || form.matches("[data-leaves]")) return;
  event.preventDefault();
  if (form.matches("#filters")) return filter(form);
  if (form.matches("#editor")) return save(form, event.submitter);
  if (form.sending) return;

  form.sending = true;
  form.ariaBusy = "true";
  // The form's own `action` property is hidden by its buttons of that name.
  const refusal = await send(form.getAttribute("action"), new FormData(form, event.submitter), form);
  form.sending = false;
  form.ariaBusy = null;
  const dialog = form.closest("dialog");
  if (!refusal) dialog?.close();
  else if (dialog) dialog.querySelector(".refusal").textContent = refusal;
  else tell("error", refusal);
  if (refusal && form.matches("#move")) catchUp();
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  // By a double click's second half, another task's button may be under the pointer.
  if (event.detail > 1) return event.preventDefault();
  if ("opens" in button.dataset) document.getElementById(button.dataset.opens).showModal();
  if ("dismisses" in button.dataset) button.closest(".notice").remove();
  if ("moves" in button.dataset) ask(button.closest(".card"));
  if ("accepts" in button.dataset) {
    const { version, message } = button.form.elements;
    version.value = version.dataset.latest;
    delete version.dataset.latest;
    message.focus();
  }
});

document.querySelector(".node.focus")?.scrollIntoView({ block: "nearest", inline: "center" });
addEventListener("beforeunload", (event) => {
  const drafting = [...document.querySelectorAll(".reply textarea")].some((field) => field.value.trim());
  if (drafting) event.preventDefault();
});
