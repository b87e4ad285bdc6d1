/** @import { Cockpit, Controls, Scene, Ship } from "./types.js" */
import { find, make, write } from "./dom.js";
import { cssColourOf, length } from "./math.js";
import { touching } from "./touch.js";

const listedPilots = 10;
let shownScores = "";

/** Shows the scores and the gauges. @param {Scene} scene @param {Ship | undefined} me */
export function showHud({ Ships = [], Cockpit: cockpit }, me) {
  showScores(Ships);
  find("cockpit", HTMLElement).hidden = !me;
  if (!me || !cockpit) return;
  write("speed", length(me.Velocity).toFixed(0));
  find("hull", HTMLProgressElement).value = me.Health;
  find("boost", HTMLProgressElement).value = cockpit.Boost;
  find("beam", HTMLProgressElement).value = cockpit.Beam;
}

/** Shows what only a player who is flying needs. @param {Scene} scene @param {Controls} controls @param {boolean} started @param {boolean} linkIsUp */
export function showAdvice(scene, controls, started, linkIsUp) {
  const me = scene.Ships?.find((ship) => ship.Mine), cockpit = scene.Cockpit;
  write("banner", scene.State === "Reconnecting" ? "Connection lost. Resuming…"
    : !me ? "Joining…"
    : !linkIsUp ? "The server is not answering…"
    : me.Health === 0 ? "Ship lost. Launching another…"
    : started ? "" : touching() ? "Drag to aim. The stick flies the ship." : "Click to take the controls");
  if (!me || !cockpit) return;
  write("modes", [
    controls.Decoupled ? "DECOUPLED" : "COUPLED",
    controls.GearDown ? "GEAR DOWN" : "GEAR UP",
    `${cockpit.GForce.toFixed(1)} g, ${cockpit.Air > 0 ? "air" : "vacuum"}`,
  ].join("\n"));
  write("hint", hint(me, cockpit, controls, scene.Crate?.Carrier === me.ID));
}

/** @param {Ship} me @param {Cockpit} cockpit @param {Controls} controls @param {boolean} towing */
function hint(me, cockpit, controls, towing) {
  const [up, down, gear] = touching() ? ["Up", "Down", "Gear"] : ["Space", "C", "G"];
  if (cockpit.OnPad) return `Landed and repairing. ${up} lifts off, ${gear} raises the gear.`;
  if (controls.GearDown) return `Hold ${down} to land. ${gear} raises the gear for full speed.`;
  if (towing) return `Land on the hangar's pad to deliver the crate. ${gear} lowers the gear.`;
  if (me.Health < 40) return `Land on the hangar's pad to repair. ${gear} lowers the gear.`;
  return me.Score + me.Deaths === 0 ? "Shoot at the ring ahead of a ship. Bots hold fire until you do." : "";
}

/** @param {Ship[]} ships */
function showScores(ships) {
  const ranked = ships.toSorted((a, b) => b.Score - a.Score || a.Deaths - b.Deaths || a.Hue - b.Hue)
    .filter((ship, rank) => rank < listedPilots || ship.Mine || ship.Speaking);
  const cells = ranked.map((ship) => [ship.Name + (ship.Bot ? " (bot)" : ship.Away ? " (away)" : ""), `${ship.Score}`, `${ship.Deaths}`]);
  if (shownScores === (shownScores = JSON.stringify([cells, ranked.map((ship) => [ship.Mine, ship.Speaking])]))) return;
  find("score-rows", HTMLElement).replaceChildren(...ranked.map((ship, i) => {
    const row = make("tr", ...cells[i].map((text) => make("td", text)));
    row.cells[0].style.color = cssColourOf(ship.Hue);
    row.classList.toggle("mine", ship.Mine);
    row.classList.toggle("speaking", ship.Speaking);
    return row;
  }));
}
