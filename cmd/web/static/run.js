// Keeps a run's transcript live. What an agent says is no change of the board, so the event stream does not tell of it.
import { refresh } from "./page.js";

async function look() {
  const address = document.getElementById("transcript").dataset.news;
  if (!address) return;
  try {
    if (!document.hidden && (await fetch(address)).status === 200) await refresh();
  } catch {
    // The event stream says that the server is gone, and when it is back.
  }
  setTimeout(look, 1000);
}

// follow keeps the end in view, unless the reader has scrolled away from it or unfolded something.
function follow(events) {
  let following = true;
  let top = 0;
  const toEnd = () => {
    if (following) events.scrollTop = events.scrollHeight;
    top = events.scrollTop;
  };
  const atEnd = () => events.scrollHeight - events.scrollTop - events.clientHeight < 24;
  events.addEventListener("scroll", () => {
    if (events.scrollTop !== top) following = atEnd();
    top = events.scrollTop;
  });
  events.addEventListener("toggle", () => (following = atEnd()), true);
  new MutationObserver(toEnd).observe(events, { subtree: true, childList: true, characterData: true });
  toEnd();
}

if (document.body.dataset.page === "run") {
  const events = document.querySelector("#events[data-follows]");
  if (events) follow(events);
  for (const printed of document.querySelectorAll(".printed")) printed.scrollTop = printed.scrollHeight;
  look();
}
