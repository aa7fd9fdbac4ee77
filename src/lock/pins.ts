export { pinsOf } from "../policy/pins.ts";
