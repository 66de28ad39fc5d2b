// Leads from the address that serve listens on to the board's own host name. The
// name is secret; unlike a cookie, local storage belongs to this port alone.
const onward = document.getElementById("onward");
if (onward) localStorage.home = onward.origin;
else if (localStorage.home && localStorage.home !== location.origin && !document.querySelector("#typed, #wrong")) {
  location.replace(localStorage.home + location.pathname + location.search + location.hash);
}
