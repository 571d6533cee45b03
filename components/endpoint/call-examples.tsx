import Link from "next/link";
import type { ReactNode } from "react";
import { useMe } from "@/components/shell/session";
import { Code, CodeBlock } from "@/components/ui/code";
import { Tabs } from "@/components/ui/tabs";
import {
  API_KEY_HEADER,
  BOT_CHECK_HEADER,
  curlCommand,
  hasBody,
  htmlForm,
  samplePath,
} from "./snippets";
import type { Binding } from "./use-binding";

/** What to copy in order to call an endpoint. */
export function CallExamples({ binding }: { binding: Binding }): ReactNode {
  if (binding.signature) {
    return (
      <p className="text-muted">
        Give this address to the sender. Requests are checked by the{" "}
        <Code>{binding.signature.scheme}</Code> scheme with the secret{" "}
        <Code>{binding.signature.secret_name}</Code>. The editor’s request console can sign one for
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

function FormExample({ binding, method }: { binding: Binding; method: string }): ReactNode {
  const { endpoint, url, path, allowed_origins } = binding;
  const solverUrl = new URL("../botcheck/solver.js", url).href;
  return (
    <div className="flex flex-col gap-2">
      <CodeBlock
        label="HTML form"
        className="max-h-56"
        text={htmlForm({ endpoint, url: url + samplePath(path), solverUrl, method })}
      />
      <p className="text-xs text-muted">
        {allowed_origins.length > 0
          ? `Paste it into a page on ${allowed_origins.join(" or ")}.`
          : "Paste it into your page, and add that page’s origin to the binding’s allowed origins."}
      </p>
    </div>
  );
}
