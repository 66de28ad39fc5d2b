// A run's time and cost grow without any change to the board, so a page that shows them asks again.
import { refresh } from "./page.js";

setInterval(() => !document.hidden && document.querySelector("[data-ticks]") && refresh(), 3000);
