"""A real API server with its etcd. No controller or kubelet runs, so no pod does."""

import secrets
from contextlib import ExitStack

from support.processes import Argument, Server, attempt, free_ports, run, self_signed, temp_dir


class ControlPlane:
    def __init__(self, stack: ExitStack):
        folder = temp_dir(stack)
        etcd_port, peer_port, port = free_ports(3)
        etcd_url = f"http://127.0.0.1:{etcd_port}"
        Server(
            stack,
            "etcd",
            f"--listen-client-urls={etcd_url}",
            f"--advertise-client-urls={etcd_url}",
            f"--listen-peer-urls=http://127.0.0.1:{peer_port}",
        )

        certificate, key = self_signed(folder, "localhost")
        token = secrets.token_hex()
        (folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
        api_server = Server(
            stack,
            "kube-apiserver",
            f"--etcd-servers={etcd_url}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={port}",
            f"--tls-cert-file={certificate}",
            f"--tls-private-key-file={key}",
            f"--token-auth-file={folder}/tokens",
            "--service-cluster-ip-range=10.96.0.0/24",
            "--service-account-issuer=https://localhost",
            f"--service-account-key-file={certificate}",
            f"--service-account-signing-key-file={key}",
            "--disable-admission-plugins=ServiceAccount",  # No controller makes the default one.
        )

        # A home of their own keeps kubectl and helm away from the user's clusters.
        self.env = {"HOME": str(folder), "KUBECONFIG": str(folder / "kubeconfig")}
        server = [f"--server=https://localhost:{port}", f"--certificate-authority={certificate}"]
        self.kubectl("config", "set-cluster", "test", *server)
        self.kubectl("config", "set-credentials", "test", f"--token={token}")
        self.kubectl("config", "set-context", "test", "--cluster=test", "--user=test")
        self.kubectl("config", "use-context", "test")
        api_server.wait_until(
            "the API server",
            lambda: attempt("kubectl", "get", "--raw=/readyz", env=self.env).returncode == 0,
        )

    def kubectl(self, *arguments: Argument, stdin: str = "") -> str:
        return run("kubectl", *arguments, env=self.env, stdin=stdin)

    def helm(self, *arguments: Argument) -> str:
        return run("helm", *arguments, env=self.env)
