"use strict";

// A pose is a base, which is a closed outline, and a chain of rods. Points are [right, up], in metres.
const box = (x, size) => [[x - size, -size / 2], [x + size, -size / 2], [x + size, size / 2], [x - size, size / 2]];

// chain starts at x. Each link is a length and an angle, anticlockwise from upright.
function chain(x, ...links) {
  const points = [[x, 0]];
  for (const [length, angle] of links) {
    const [right, up] = points.at(-1);
    points.push([right - length * Math.sin(angle), up + length * Math.cos(angle)]);
  }
  return points;
}

const twoRods = (s, p) => chain(s.x ?? 0, [p.length1, s.theta1], [p.length2, s.theta2]);
const pivotedRods = (s, p) => ({ base: box(0, p.length1 / 4), rods: twoRods(s, p) });

// The unicycle is seen from above and to one side. (x_c, y_c) is the origin as seen from it.
function unicycle(s, p) {
  const { sin, cos } = Math;
  const mix = (a, u, b, v) => u.map((_, i) => a * u[i] + b * v[i]);
  const project = ([x, y, z]) => [0.87 * x + 0.5 * y, 0.94 * z + 0.34 * (0.87 * y - 0.5 * x)];
  const circle = (centre, radius, u, v) =>
    Array.from({ length: 25 }, (_, i) => mix(1, centre, radius, mix(cos((i * Math.PI) / 12), u, sin((i * Math.PI) / 12), v)));
  const ahead = [cos(s.phi), sin(s.phi), 0], left = [-sin(s.phi), cos(s.phi), 0], up = [0, 0, 1];
  const spoke = mix(cos(s.theta), up, sin(s.theta), left), axle = mix(cos(s.theta), left, -sin(s.theta), up);
  const mast = mix(cos(s.psi_f), spoke, sin(s.psi_f), ahead), front = mix(cos(s.psi_f), ahead, -sin(s.psi_f), spoke);
  const hub = mix(1, mix(-s.x_c, ahead, -s.y_c, left), p.wheel_radius, spoke), top = mix(1, hub, p.turntable_distance, mast);
  return {
    base: circle(hub, p.wheel_radius, ahead, spoke).map(project),
    disc: circle(top, p.wheel_radius, front, axle).map(project),
    rods: [hub, top].map(project),
    ground: circle([0, 0, 0], 0.6, [1, 0, 0], [0, 1, 0]).map(project),
  };
}

const plants = {
  pendulum: (s, p) => ({ base: box(0, p.length / 8), rods: chain(0, [p.length, s.theta + Math.PI]) }),
  cartpole: (s, p) => ({ base: box(s.x, p.pole_length / 4), rods: chain(s.x, [p.pole_length, s.theta + Math.PI]) }),
  "double-pendulum": pivotedRods,
  pendubot: pivotedRods,
  "cart-double-pendulum": (s, p) => ({ base: box(s.x, p.length1 / 3), rods: twoRods(s, p) }),
  unicycle,
};

const line = (points) => points.map(([x, y], i) => `${i ? "L" : "M"}${x.toFixed(4)} ${(-y).toFixed(4)}`).join("");

// animate brings a stage to life, and returns the function that stops it.
function animate(stage) {
  const { plant, parameters, seconds, signals } = JSON.parse(stage.querySelector("script").textContent);
  const [svg, button, slider, clock] = ["svg", "button", "input", "output"].map((name) => stage.querySelector(name));
  const draw = (part, path) => svg.querySelector("." + part).setAttribute("d", path);

  // The pose at a share of the trial, between the two nearest readings.
  function pose(share) {
    const between = (values) => {
      const at = share * (values.length - 1), i = Math.min(Math.floor(at), values.length - 2);
      return values[i] + (at - i) * (values[i + 1] - values[i]);
    };
    return plants[plant](Object.fromEntries(Object.entries(signals).map(([name, values]) => [name, between(values)])), parameters);
  }
  const poses = Array.from({ length: 401 }, (_, i) => pose(i / 400));

  // The view holds every pose, and the upright one too.
  const { rods } = poses[0], reach = rods.slice(1).reduce((sum, [x, y], i) => sum + Math.hypot(x - rods[i][0], y - rods[i][1]), 0);
  const points = [[rods[0][0], reach], ...poses.flatMap((p) => Object.values(p).flat())];
  const range = (axis) => [Math.min(...points.map((p) => p[axis])), Math.max(...points.map((p) => p[axis]))];
  const [left, right] = range(0), [bottom, top] = range(1), margin = 0.06 * Math.max(right - left, top - bottom);
  svg.setAttribute("viewBox", [left - margin, -top - margin, right - left + 2 * margin, top - bottom + 2 * margin].join(" "));
  draw("ground", line(poses[0].ground ?? [[left - 4 * margin, 0], [right + 4 * margin, 0]]));

  function show(share) {
    const now = pose(share), past = poses.slice(0, Math.floor(400 * share) + 1);
    draw("ghost", past.filter((_, i) => i % 10 === 0).map((p) => line(p.rods)).join(""));
    draw("trace", line(past.map((p) => p.rods.at(-1))));
    draw("base", line(now.base) + "Z" + line(now.disc ?? []));
    draw("rods", line(now.rods));
    draw("joints", now.rods.map((p) => line([p]) + "h0").join(""));
    slider.value = share;
    clock.value = (share * seconds).toFixed(1) + " s";
  }

  let frame = null;
  function stop() {
    cancelAnimationFrame(frame);
    frame = null;
    button.textContent = "Play";
  }
  function play() {
    const began = performance.now() - 1000 * seconds * (slider.valueAsNumber % 1);
    button.textContent = "Pause";
    (function advance() {
      const share = Math.min((performance.now() - began) / (1000 * seconds), 1);
      show(share);
      if (share < 1) frame = requestAnimationFrame(advance);
      else stop();
    })();
  }
  button.onclick = () => (frame === null ? play() : stop());
  slider.oninput = () => {
    stop();
    show(slider.valueAsNumber);
  };
  show(1);
  stage.hidden = false;
  return stop;
}

const chooser = document.getElementById("chooser");
if (chooser) {
  const stops = [...document.querySelectorAll(".stage")].map(animate);
  const panels = document.querySelectorAll(".trial"), buttons = chooser.querySelectorAll("button");
  const choose = (chosen) => {
    stops.forEach((stop) => stop());
    panels.forEach((panel, i) => panel.classList.toggle("other", i !== chosen));
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === chosen));
  };
  buttons.forEach((button, i) => (button.onclick = () => choose(i)));
  choose(panels.length + Number(chooser.dataset.start));
  chooser.hidden = false;
}
