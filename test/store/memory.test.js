import { MemoryStore } from "../../src/store/memory.ts";
import { expiryContract, storeContract } from "./contract.js";

storeContract(() => new MemoryStore());
expiryContract((now) => new MemoryStore(now));
