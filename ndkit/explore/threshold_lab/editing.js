// What the chart and the grid share. An edit shows at once, and stays until Python has answered
// it, so a slow answer to an earlier edit cannot undo a later one.

function editing(model, draw) {
  const isWaiting = () => model.get("edit").number > model.get("answered");
  for (const name of ["shown", "edit", "answered"]) model.on(`change:${name}`, draw);
  return {
    current: () => structuredClone(model.get(isWaiting() ? "edit" : "shown").setting),
    change(setting) {
      const number = Math.max(model.get("edit").number, model.get("answered")) + 1;
      model.set("edit", { number, setting });
      model.save_changes();
    },
  };
}

