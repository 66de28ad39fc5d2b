// Follows the board's revisions. A browser allows six connections to a server,
// so one visible tab holds the event stream and passes it on to the others.
import { refresh } from "./page.js";

const labels = { live: "Live", lost: "Reconnecting…", refused: "Sign in again" };
const link = document.getElementById("link");
const tabs = new BroadcastChannel("taskboard");
let listening;
// What this tab last heard from the server, while it holds the stream.
let latest;

function hear({ state, revision }) {
  // A restarted server counts its revisions afresh.
  if (state !== "live") delete document.body.dataset.revision;
  if (link.dataset.state !== state) link.textContent = labels[state];
  link.dataset.state = state;
  if (state === "live" && !document.hidden && revision !== document.body.dataset.revision) refresh();
}

function stream(signal) {
  return new Promise((release) => {
    if (signal.aborted) return release();
    let source, retry;
    const relay = (news) => {
      hear((latest = news));
      tabs.postMessage(news);
    };
    const connect = () => {
      source = new EventSource("/events");
      source.onmessage = (event) => relay({ state: "live", revision: event.data });
      source.onerror = () => {
        const refused = source.readyState === EventSource.CLOSED;
        relay({ state: refused ? "refused" : "lost" });
        // After the token is replaced, this tab is signed in again once any tab is. A proxy also refuses while the board restarts.
        if (refused) retry = setTimeout(connect, 3000);
      };
    };
    connect();
    signal.onabort = () => {
      clearTimeout(retry);
      source.close();
      latest = undefined;
      release();
    };
  });
}

function follow() {
  listening?.abort();
  if (document.hidden) return;
  const { signal } = (listening = new AbortController());
  // Plain HTTP has no locks except on loopback; then each visible tab has its own stream.
  if (navigator.locks) navigator.locks.request("events", { signal }, () => stream(signal)).catch(() => {});
  else stream(signal);
  tabs.postMessage("joined");
}

tabs.onmessage = ({ data }) => {
  if (data !== "joined") hear(data);
  else if (latest) tabs.postMessage(latest);
};
document.addEventListener("visibilitychange", follow);
// A hidden tab still shows the size of the inbox in its title.
setInterval(() => document.hidden && refresh(), 60_000);
follow();
