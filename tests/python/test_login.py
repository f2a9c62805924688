"""The Python driver and cqlsh log in, with TLS and without."""

import ssl
import subprocess
import sys
from pathlib import Path

import pytest
from cassandra import AuthenticationFailed, Unauthorized
from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import Cluster, NoHostAvailable
from nodes import BINARY, Node

PASSWORD = "pä'ss word"


class Server:
    def __init__(self, node, authority):
        self.node, self.authority = node, authority

    def cluster(self, role, password, **options):
        context = self.authority and ssl.create_default_context(cafile=self.authority)
        provider = PlainTextAuthProvider(role, password)
        return Cluster([self.node.ip], port=self.node.port, auth_provider=provider, ssl_context=context, **options)


@pytest.fixture(scope="module", params=["plain", "tls"])
def server(request, tmp_path_factory):
    folder, flags, authority = tmp_path_factory.mktemp("login"), ["--ephemeral", "--port", "0", "--auth"], None
    if request.param == "tls":
        subprocess.run([BINARY, "certs", "--out", folder, "127.0.0.1"], check=True)
        flags, authority = [*flags, "--tls", folder / "nodes" / "127.0.0.1"], folder / "ca.crt"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HELENUS_SUPERUSER_PASSWORD", PASSWORD)
        with Node(folder / "log", *flags) as node:
            yield Server(node, authority)


@pytest.fixture(scope="module")
def root(server):
    with server.cluster("cassandra", PASSWORD, schema_event_refresh_window=0) as cluster:
        session = cluster.connect()
        session.execute("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
        session.execute("CREATE TABLE ks.t (k int PRIMARY KEY, v text MASKED WITH mask_inner(1, 1))")
        session.execute("INSERT INTO ks.t (k, v) VALUES (1, 'secret')")
        session.execute("CREATE ROLE app WITH LOGIN = true AND PASSWORD = %s", [PASSWORD])
        yield session


@pytest.mark.parametrize("version", [3, 4, 5])
def test_a_role_with_no_permission_connects_and_gets_only_what_it_is_granted(server, root, version):
    with server.cluster("app", PASSWORD, protocol_version=version) as cluster:
        session = cluster.connect("ks")
        assert "v" in cluster.metadata.keyspaces["ks"].tables["t"].columns
        select = session.prepare("SELECT v FROM t WHERE k = ?")
        root.execute("GRANT SELECT ON ks.t TO app")
        assert session.execute(select, [1]).one().v == "s****t"
        root.execute("REVOKE SELECT ON ks.t FROM app")
        with pytest.raises(Unauthorized, match="User app has no SELECT permission"):
            session.execute(select, [1])


def test_a_wrong_password_is_refused(server):
    with pytest.raises(NoHostAvailable) as refusal, server.cluster("cassandra", "cassandra") as cluster:
        cluster.connect()
    assert all(isinstance(error, AuthenticationFailed) for error in refusal.value.errors.values())


def test_cqlsh(server, root, tmp_path):
    def cqlsh(password, script):
        command = [Path(sys.executable).with_name("cqlsh"), server.node.ip, str(server.node.port), "-e", script]
        command += ["-u", "cassandra", "-p", password, *(["--ssl"] if server.authority else [])]
        variables = {"HOME": str(tmp_path), "LANG": "C.UTF-8", "SSL_CERTFILE": str(server.authority)}
        return subprocess.run(command, capture_output=True, text=True, timeout=120, env=variables)

    done = cqlsh(PASSWORD, "LIST ROLES; SELECT v FROM ks.t; DESCRIBE TABLE ks.t")
    for expected in ["app | False |  True", "secret", "v text MASKED WITH system.mask_inner(1, 1)"]:
        assert expected in done.stdout, done.stdout + done.stderr
    assert "password are incorrect" in cqlsh("wrong", "LIST ROLES").stderr


def test_our_shell(server, root, tmp_path):
    def shell(*flags):
        command = [BINARY, "shell", server.node.ip, str(server.node.port), *(["--ssl"] if server.authority else [])]
        variables = {"HOME": str(tmp_path), "SSL_CERTFILE": str(server.authority)}
        return subprocess.run([*command, *flags], capture_output=True, text=True, timeout=120, env=variables)

    assert "wants a login" in shell("-e", "LIST ROLES").stderr
    wrong = shell("-u", "cassandra", "-p", "wrong", "-e", "LIST ROLES")
    assert wrong.returncode == 1 and "password are incorrect" in wrong.stderr

    credentials = tmp_path / "credentials"
    credentials.write_text(f"[PlainTextAuthProvider]\nusername = cassandra\npassword = {PASSWORD}\n")
    credentials.chmod(0o644)
    assert "chmod 600" in shell("--credentials", credentials, "-e", "LIST ROLES").stderr
    credentials.chmod(0o600)
    script = f"LOGIN app 'wrong'; SELECT v FROM t; LOGIN app $${PASSWORD}$$; SELECT v FROM t"
    done = shell("--credentials", credentials, "-k", "ks", "-e", script)
    assert done.stdout.count("secret") == 1 and "User app has no SELECT permission on <table ks.t>" in done.stderr
