export function hasBody(method: string): boolean {
  return ["POST", "PUT", "PATCH"].includes(method);
}

function shellQuote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** A path template as an address to try, with the order that the example and the README ask for. */
export function samplePath(template: string): string {
  return template.replace(/\{\w+\}/g, "42");
}

interface CurlOptions {
  url: string;
  method: string;
  /** Written between double quotes, so that they can name shell variables. */
  headers: string[];
  /** JSON. */
  body?: string;
}

export const API_KEY_HEADER = "Authorization: Bearer $PORTICO_API_KEY";
export const BOT_CHECK_HEADER = "X-Bot-Check: $ANSWER";

export function curlCommand({ url, method, headers, body }: CurlOptions): string {
  const verb = { GET: "", HEAD: " --head" }[method] ?? ` -X ${method}`;
  return [
    `curl${verb} ${shellQuote(url)}`,
    ...headers.map((header) => `-H "${header}"`),
    ...(body ? ['-H "Content-Type: application/json"', `-d ${shellQuote(body)}`] : []),
  ].join(" \\\n  ");
}

interface FormOptions {
  endpoint: string;
  url: string;
  solverUrl: string;
  method: string;
}

/** A string in a script element, where `</script>` would end it. */
function scriptString(text: string): string {
  return JSON.stringify(text).replaceAll("<", "\\u003c");
}

const FIELDS = `  <label>Name <input name="name" required></label>
  <label>Email <input name="email" type="email" required></label>
  <label>Message <textarea name="message" required></textarea></label>`;

/** A form that the browser sends itself, and so leaves for whatever page the handler names. */
export function plainForm({ url, solverUrl }: Pick<FormOptions, "url" | "solverUrl">): string {
  return `<form action="${url}" method="post"
      enctype="multipart/form-data" accept-charset="utf-8">
${FIELDS}
  <label>Attachment <input name="attachment" type="file"></label>
  <button>Send</button>
</form>
<script src="${solverUrl}"></script>`;
}

/** A form that stays on its page, and shows how the sending went. */
export function htmlForm({ endpoint, url, solverUrl, method }: FormOptions): string {
  return `<form id="portico-form">
${FIELDS}
  <div id="portico-check"></div>
  <button>Send</button>
  <output></output>
</form>
<script src="${solverUrl}"></script>
<script>
  // A double click, or a second press while it is sending, sends nothing more.
  document.querySelector("#portico-form button").addEventListener("click", (event) => {
    if (event.detail > 1) event.preventDefault();
  });
  document.getElementById("portico-form").addEventListener("submit", async (event) => {
    event.preventDefault();
    const form = event.target;
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    const output = form.querySelector("output");
    output.value = "Sending...";
    try {
      const container = document.getElementById("portico-check");
      const answer = await PlatformBotCheck.answer(${scriptString(endpoint)}, { container });
      const response = await fetch(${scriptString(url)}, {
        method: ${scriptString(method)},
        headers: { "Content-Type": "application/json", [PlatformBotCheck.header]: answer },
        body: JSON.stringify(Object.fromEntries(new FormData(form))),
        redirect: "manual",
      });
      if (response.status >= 400) throw new Error(await problemIn(response));
      form.reset();
      output.value = "Thank you.";
    } catch (error) {
      output.value = "Not sent: " + error.message;
    } finally {
      form.ariaBusy = null;
    }
  });
  // The handler's own words, from {"error": "..."}, {"message": "..."} or plain text.
  async function problemIn(response) {
    const isText = response.headers.get("Content-Type")?.startsWith("text/plain");
    const body = await (isText ? response.text() : response.json()).catch(() => null);
    const words = [body?.error?.message, body?.error, body?.message, body];
    return words.find((text) => text && typeof text === "string") ?? "status " + response.status;
  }
</script>`;
}
