// Tools, resources and prompts that ask nothing of the client.
import { setTimeout as sleep } from "node:timers/promises";

import { completable, fromJsonSchema, ResourceTemplate } from "@modelcontextprotocol/server";
import { z } from "zod";

import { audio, embedded, image, said, text, user } from "./answers.js";

const string = { type: "string" };

const contact = fromJsonSchema({
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  $defs: { address: { $anchor: "addressDef", type: "object", properties: { street: string, city: string } } },
  properties: {
    name: string,
    address: { $ref: "#/$defs/address" },
    contactMethod: { type: "string", enum: ["phone", "email"] },
    phone: string,
    email: string,
  },
  allOf: [{ anyOf: [{ required: ["phone"] }, { required: ["email"] }] }],
  if: { properties: { contactMethod: { const: "phone" } }, required: ["contactMethod"] },
  then: { required: ["phone"] },
  else: { required: ["email"] },
  additionalProperties: false,
});

const mirrored = fromJsonSchema({
  type: "object",
  properties: { region: { type: "string", "x-mcp-header": "Region" } },
  required: ["region"],
});

const inThreeSteps = (report) => async (_, { mcpReq }) => {
  for (const percent of [0, 50, 100]) {
    await report(mcpReq, percent);
    await sleep(50);
  }
  return said("Done.");
};

export function addTools(tool, changes) {
  const contents = {
    test_simple_text: [text("This is a simple text response for testing.")],
    test_image_content: [image],
    test_audio_content: [audio],
    test_embedded_resource: [embedded("test://embedded-resource")],
    test_multiple_content_types: [text("Three kinds:"), image, embedded("test://mixed-content-resource")],
  };
  for (const [name, content] of Object.entries(contents)) tool(name, () => ({ content }));
  tool("test_error_handling", () => ({ ...said("This tool always fails."), isError: true }));
  tool("json_schema_2020_12_tool", () => said("Noted."), contact);
  tool("test_custom_headers", ({ region }) => said(`Region: ${region}`), mirrored);

  const log = (request, percent) => request.log("info", `${percent}% done`);
  const progress = ({ _meta: { progressToken } = {}, notify }, progress) =>
    progressToken === undefined ||
    notify({ method: "notifications/progress", params: { progressToken, progress, total: 100 } });
  tool("test_tool_with_logging", inThreeSteps(log));
  tool("test_logging_tool", inThreeSteps(log));
  tool("test_tool_with_progress", inThreeSteps(progress));
  tool("test_reconnection", inThreeSteps(() => {}));
  tool("test_trigger_tool_change", () => (changes.toolsChanged(), said("Announced.")));
  tool("test_trigger_prompt_change", () => (changes.promptsChanged(), said("Announced.")));
}

export function addResources(server) {
  const resource = (name, at, mimeType, read) =>
    server.registerResource(name, at, { description: name, mimeType }, (uri, variables) => ({
      contents: [{ uri: uri.href, mimeType, ...read(variables) }],
    }));
  resource("text", "test://static-text", "text/plain", () => ({ text: "Static text." }));
  resource("watched", "test://watched-resource", "text/plain", () => ({ text: "It never changes." }));
  resource("binary", "test://static-binary", image.mimeType, () => ({ blob: image.data }));
  const template = new ResourceTemplate("test://template/{id}/data", { list: undefined });
  resource("template", template, "application/json", ({ id }) => ({ text: JSON.stringify({ id }) }));
  for (const method of ["resources/subscribe", "resources/unsubscribe"]) {
    server.server.setRequestHandler(method, () => ({}));
  }
}

export function addPrompts(server) {
  const prompt = (name, shape, contents) =>
    server.registerPrompt(name, { description: name, argsSchema: shape && z.object(shape) }, (args) => ({
      messages: contents(args).map(user),
    }));
  const word = completable(z.string(), (start) => ["paris", "park"].filter((it) => it.startsWith(start)));
  prompt("test_simple_prompt", undefined, () => [text("A simple prompt.")]);
  prompt("test_prompt_with_image", undefined, () => [image, text("Describe it.")]);
  prompt("test_prompt_with_arguments", { arg1: word, arg2: z.string() }, ({ arg1, arg2 }) => [
    text(`arg1='${arg1}', arg2='${arg2}'`),
  ]);
  prompt("test_prompt_with_embedded_resource", { resourceUri: z.string() }, ({ resourceUri }) => [
    embedded(resourceUri),
    text("Summarize it."),
  ]);
}
