// What tools, resources and prompts answer with.
export const text = (text) => ({ type: "text", text });
export const said = (words) => ({ content: [text(words)] });
export const user = (content) => ({ role: "user", content });
export const embedded = (uri) => ({ type: "resource", resource: { uri, mimeType: "text/plain", text: "Embedded." } });

// The suite decodes no media, so each is only its format's signature.
export const image = { type: "image", mimeType: "image/png", data: btoa("\x89PNG\r\n\x1a\n") };
export const audio = { type: "audio", mimeType: "audio/wav", data: btoa("RIFF\x04\0\0\0WAVE") };

export const form = (message, properties) => ({
  message,
  requestedSchema: { type: "object", properties, required: Object.keys(properties) },
});
