// Loaded before every contender. The peers listen on every interface by default, and one has no option to say otherwise.
import { Server } from "node:net";

const { listen } = Server.prototype;
Server.prototype.listen = function (first, ...rest) {
  const onListening = rest.filter((argument) => typeof argument === "function");
  return listen.call(
    this,
    { ...(typeof first === "object" ? first : { port: first }), host: "127.0.0.1" },
    ...onListening,
  );
};
