import { toast } from "sonner";
import { useApiMutation, type Write } from "@/components/api/hooks";
import { useMe } from "@/components/shell/session";
import { useNavigate } from "@/components/ui/once";
import { rememberRequest } from "@/components/workbench/console-request";

const ROUTE = "POST /portal/templates/{template}/install";

/** Installs a template and opens it, with a request that works waiting in the console. */
export function useInstallTemplate(options: { toastErrors?: boolean } = {}): Write<typeof ROUTE> {
  const navigate = useNavigate();
  const me = useMe();
  return useApiMutation(ROUTE, {
    ...options,
    refresh: false,
    onSuccess({ script_id, script_name, sample_request, notes }) {
      if (sample_request) rememberRequest(me.user_id, script_id, sample_request);
      // What is left to do stays until it has been read.
      const leftToDo = { description: notes.join(" "), duration: Infinity, closeButton: true };
      toast.success(`${script_name} is installed`, notes.length > 0 ? leftToDo : {});
      return navigate(`/automations/${script_id}`);
    },
  });
}
