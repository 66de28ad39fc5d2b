// What TestWebEveryPage runs in a page, after axe-core.

// Firefox cannot be told to prefer a scheme while it runs, so the page's own rules for the dark one are switched.
const darkRules = [...document.styleSheets]
  .flatMap((sheet) => [...sheet.cssRules])
  .filter((rule) => rule.media?.mediaText === "(prefers-color-scheme: dark)");

async function wear(scheme) {
  for (const rule of darkRules) rule.media.mediaText = scheme === "dark" ? "all" : "not all";
  document.querySelector("meta[name=color-scheme]").content = scheme;
  for (const change of document.getAnimations()) if (change instanceof CSSTransition) change.finish();
  const [red] = getComputedStyle(document.body).color.match(/\d+/);
  if (red > 128 !== (scheme === "dark")) throw new Error(`the page did not turn ${scheme}`);
}

// audit gives a line for each fault. The schemes differ only in colour, so the dark one is checked for that alone.
window.audit = async (scheme) => {
  await wear(scheme);
  const only = scheme === "dark" ? { runOnly: ["color-contrast", "link-in-text-block"] } : {};
  const { violations } = await axe.run(document, { resultTypes: ["violations"], preload: false, ...only });
  const faults = violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.slice(0, 5).map((node) => `${id} at ${node.target}: ${node.failureSummary.replace(/\s+/g, " ")}`));
  // On a phone the navigation is fixed, so what it cuts off does not widen the page.
  for (const { localName, scrollWidth, clientWidth } of document.querySelectorAll("html, #nav")) {
    if (scrollWidth > clientWidth) faults.push(`<${localName}> needs ${scrollWidth} px, and has ${clientWidth}`);
  }
  return faults.join("\n");
};
