/** Resumes, in a process of its own, the conversation that it is given. */

import { generateText } from "ai";
import { govern } from "../src/ai/index.ts";
import { Esclusa } from "../src/index.ts";
import { scripted, shop } from "./shop.ts";

const { paid, tools } = shop();
const run = new Esclusa().run("ticket-7", { user: "user:42" });
const messages = JSON.parse(process.argv[2] ?? "");
const { text } = await generateText(govern(run, { model: scripted("Refunded."), tools, messages }));
console.log(JSON.stringify({ text, paid }));
