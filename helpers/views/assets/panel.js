// Runs once a page, for every panel of widgets on it.
if (!window.stepwisePanels) {
  window.stepwisePanels = true;

  // To JupyterLab, a key pressed on a menu or a button is a shortcut: m turns the cell to Markdown.
  // It looks for this attribute on the focused element itself, which ipywidgets cannot set.
  document.addEventListener("focusin", ({ target }) => {
    const panel = target.closest?.(".stepwise-panel");
    if (!panel) return;
    target.setAttribute("data-lm-suppress-shortcuts", "true");
    panel.querySelectorAll(".stepwise-status").forEach((text) => text.setAttribute("role", "status"));
  });
}
