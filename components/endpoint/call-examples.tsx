import Link from "next/link";
import type { ReactNode } from "react";
import { useMe } from "@/components/shell/session";
import { Code, CodeBlock } from "@/components/ui/code";
import { Tabs } from "@/components/ui/tabs";
import { SENDERS } from "@/lib/triggers/endpoints/webhooks/senders";
import {
  API_KEY_HEADER,
  BOT_CHECK_HEADER,
  curlCommand,
  hasBody,
  htmlForm,
  plainForm,
  samplePath,
} from "./snippets";
import type { Binding } from "./use-binding";

/** What to copy in order to call an endpoint. */
export function CallExamples({ binding }: { binding: Binding }): ReactNode {
  if (binding.signature) {
    return (
      <p className="text-muted">
        Give this address to the sender. Requests are checked by the scheme for{" "}
        {SENDERS[binding.signature.scheme].title}, with the secret{" "}
        <Code>{binding.signature.secret_name}</Code>. The editor’s request console can send one for
        you.
      </p>
    );
  }
  const writeMethod = binding.methods.find(hasBody);
  if (binding.auth_mode !== "public" || !writeMethod) return <CurlExample binding={binding} />;
  const tabs = [
    {
      value: "form",
      label: "HTML form",
      content: <FormExample binding={binding} method={writeMethod} />,
    },
    ...(binding.methods.includes("POST")
      ? [
          {
            value: "plain",
            label: "Form with an upload",
            content: <PlainFormExample binding={binding} />,
          },
        ]
      : []),
    { value: "curl", label: "curl", content: <CurlExample binding={binding} /> },
  ];
  return <Tabs label="Examples" tabs={tabs} className="-mt-2" panelClassName="pt-3" />;
}

function CurlExample({ binding }: { binding: Binding }): ReactNode {
  const { isAdmin } = useMe();
  const [method = "GET"] = binding.methods;
  const needsKey = binding.auth_mode === "signed_in";
  const needsCheck = !needsKey && !(binding.open_reads && ["GET", "HEAD"].includes(method));
  const headers = needsKey ? [API_KEY_HEADER] : needsCheck ? [BOT_CHECK_HEADER] : [];
  const url = binding.url + samplePath(binding.path);
  return (
    <div className="flex flex-col gap-2">
      <CodeBlock label="curl command" text={curlCommand({ url, method, headers })} />
      {needsKey && isAdmin && (
        <p className="text-xs text-muted">
          Make a key under{" "}
          <Link href="/admin/api-keys" className="link">
            API keys
          </Link>
          . For a partner, limit it to this endpoint.
        </p>
      )}
      {needsCheck && (
        <p className="text-xs text-muted">
          Each request needs a new answer to the bot check. The editor’s request console gets one
          for you.
        </p>
      )}
    </div>
  );
}

function addressesOf({ url, path }: Binding): { url: string; solverUrl: string } {
  return { url: url + samplePath(path), solverUrl: new URL("../botcheck/solver.js", url).href };
}

function whereToPaste({ allowed_origins }: Binding): string {
  return allowed_origins.length > 0
    ? `Paste it into a page on ${allowed_origins.join(" or ")}.`
    : "Paste it into your page, and add that page’s origin to the binding’s allowed origins.";
}

function FormExample({ binding, method }: { binding: Binding; method: string }): ReactNode {
  const text = htmlForm({ ...addressesOf(binding), endpoint: binding.endpoint, method });
  return (
    <div className="flex flex-col gap-2">
      <CodeBlock label="HTML form" className="max-h-56" text={text} />
      <p className="text-xs text-muted">{whereToPaste(binding)}</p>
    </div>
  );
}

function PlainFormExample({ binding }: { binding: Binding }): ReactNode {
  return (
    <div className="flex flex-col gap-2">
      <CodeBlock label="plain form" className="max-h-56" text={plainForm(addressesOf(binding))} />
      <p className="text-xs text-muted">
        {whereToPaste(binding)} The handler reads <Code>req[&quot;form&quot;]</Code> and{" "}
        <Code>req[&quot;files&quot;]</Code>. To show your thank-you page, it returns the status 303
        with a <Code>Location</Code> header.
      </p>
    </div>
  );
}
