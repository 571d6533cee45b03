import Link from "next/link";
import { type ReactNode, useState } from "react";
import { useMe } from "@/components/shell/session";
import { Code, CodeBlock } from "@/components/ui/code";
import { Select } from "@/components/ui/input";
import { Tabs } from "@/components/ui/tabs";
import { routeName, type RouteSettings } from "@/lib/triggers/endpoints/route-settings";
import { SENDERS } from "@/lib/triggers/endpoints/webhooks/senders";
import { routesOf } from "./routes";
import { sampleRequest } from "./samples";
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
  if (binding.routes) return <RouteExamples binding={binding} routes={binding.routes} />;
  return <Examples binding={binding} routes={routesOf(binding)} />;
}

interface ExamplesProps {
  binding: Binding;
  routes: RouteSettings[];
}

function RouteExamples({ binding, routes }: ExamplesProps): ReactNode {
  const [chosen, choose] = useState("");
  const route = routes.find((each) => routeName(each) === chosen) ?? (routes[0] as RouteSettings);
  return (
    <>
      <Select
        aria-label="Example for"
        options={routes.map(routeName)}
        value={routeName(route)}
        onChange={(event) => choose(event.target.value)}
      />
      <Examples key={routeName(route)} binding={binding} routes={[route]} />
    </>
  );
}

function Examples({ binding, routes }: ExamplesProps): ReactNode {
  const curl = <CurlExample binding={binding} route={routes[0] as RouteSettings} />;
  const written = routes.find(({ method }) => hasBody(method));
  if (binding.auth_mode !== "public" || !written) return curl;
  // A body with a schema must be JSON, which a plain form cannot send.
  const posted = routes.find(({ method, body_schema }) => method === "POST" && !body_schema);
  const tabs = [
    {
      value: "form",
      label: "HTML form",
      content: <FormExample binding={binding} route={written} />,
    },
    ...(posted
      ? [
          {
            value: "plain",
            label: "Form with an upload",
            content: <PlainFormExample binding={binding} route={posted} />,
          },
        ]
      : []),
    { value: "curl", label: "curl", content: curl },
  ];
  return <Tabs label="Examples" tabs={tabs} className="-mt-2" panelClassName="pt-3" />;
}

interface ExampleProps {
  binding: Binding;
  route: RouteSettings;
}

function CurlExample({ binding, route }: ExampleProps): ReactNode {
  const { isAdmin } = useMe();
  const { method } = route;
  const needsKey = binding.auth_mode === "signed_in";
  const needsCheck = !needsKey && !(binding.open_reads && ["GET", "HEAD"].includes(method));
  const headers = needsKey ? [API_KEY_HEADER] : needsCheck ? [BOT_CHECK_HEADER] : [];
  const { url } = addressesOf(binding, route);
  const body = hasBody(method) || route.body_schema ? sampleRequest(route).body : undefined;
  return (
    <div className="flex flex-col gap-2">
      <CodeBlock label="curl command" text={curlCommand({ url, method, headers, body })} />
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

function addressesOf({ url }: Binding, route: RouteSettings): { url: string; solverUrl: string } {
  const { query } = sampleRequest(route);
  return {
    url: url + samplePath(route.path) + (query && `?${query}`),
    solverUrl: new URL("../botcheck/solver.js", url).href,
  };
}

function whereToPaste({ allowed_origins }: Binding): string {
  return allowed_origins.length > 0
    ? `Paste it into a page on ${allowed_origins.join(" or ")}.`
    : "Paste it into your page, and add that page’s origin to the binding’s allowed origins.";
}

function FormExample({ binding, route }: ExampleProps): ReactNode {
  const { method } = route;
  const text = htmlForm({ ...addressesOf(binding, route), endpoint: binding.endpoint, method });
  return (
    <div className="flex flex-col gap-2">
      <CodeBlock label="HTML form" className="max-h-56" text={text} />
      <p className="text-xs text-muted">{whereToPaste(binding)}</p>
    </div>
  );
}

function PlainFormExample({ binding, route }: ExampleProps): ReactNode {
  return (
    <div className="flex flex-col gap-2">
      <CodeBlock
        label="plain form"
        className="max-h-56"
        text={plainForm(addressesOf(binding, route))}
      />
      <p className="text-xs text-muted">
        {whereToPaste(binding)} The handler reads <Code>req[&quot;form&quot;]</Code> and{" "}
        <Code>req[&quot;files&quot;]</Code>. To show your thank-you page, it returns the status 303
        with a <Code>Location</Code> header.
      </p>
    </div>
  );
}
