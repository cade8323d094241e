"""Web servers, options and credentials, against mocks."""

import base64
import datetime
import io
import json
import pickle
import re
import shutil
import ssl
import subprocess
from urllib.parse import parse_qsl

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import trips
import wimble
from faulty_proxy import Answer, FaultyProxy
from support import assert_same_rows, need

SMALL = pa.table({"a": [1, 2, 3]})


def serving(contents: bytes):
    def rule(call):
        first, last = call.headers["Range"].removeprefix("bytes=").split("-")
        start = int(first) if first else max(0, len(contents) - int(last))
        body = contents[start : int(last) + 1 if first else None]
        sent = f"bytes {start}-{start + len(body) - 1}/{len(contents)}"
        return Answer(206, body, {"Content-Range": sent})

    return rule


def small_file() -> bytes:
    out = io.BytesIO()
    wimble.write_file(SMALL, out)
    return out.getvalue()


def in_minutes(count: int) -> str:
    return (datetime.datetime.now(datetime.UTC) + datetime.timedelta(minutes=count)).isoformat()


class TestWeb:
    def test_a_file_is_read_onto_a_device(self, mock, emulator):
        out = io.BytesIO()
        wimble.write_file(trips.table(), out, target="cuda")
        mock.rule = serving(out.getvalue())
        batch = wimble.open_file(mock.endpoint + "/t.vortex").to_device()
        assert_same_rows(batch.to_table(), trips.table())

    @pytest.mark.parametrize("threads", [1, 3])
    @pytest.mark.parametrize("suffix", ["vortex", "lance"])
    def test_splits_share_their_requests(self, mock, configure, tmp_path, suffix, threads):
        draw = np.random.default_rng(0).integers
        rows = pa.table({f"c{bits}": draw(0, 2**bits, 1_500_000) for bits in (3, 9, 17)})
        wimble.write_file(rows, path := tmp_path / f"t.{suffix}")
        configure(threads=threads)
        serve, failures = serving(path.read_bytes()), iter([3, 4])
        mock.rule = serve
        file = wimble.open_file(f"{mock.endpoint}/t.{suffix}")
        mock.forget()
        assert file.to_table() == rows
        if (suffix, threads) == ("vortex", 1):  # Otherwise it depends on the order of the replies.
            assert len(mock.calls) < len(file.splits()) / 2
        # A request that fails is retried for all who waited on it.
        mock.rule = lambda call: Answer(503) if next(failures, None) else serve(call)
        kept = rows.filter((pc.field("c3") > 1) & (pc.field("c9") < 99))
        assert file.to_table(filter="c3 > 1 AND c9 < 99") == kept

    def test_zone_maps_and_kept_bytes_share_the_cache(self, mock, tmp_path):
        rows = pa.table({"id": np.arange(200_000) * 7919 % 200_003})
        wimble.write_file(rows, tmp_path / "t.lance")
        mock.rule = serving((tmp_path / "t.lance").read_bytes())
        file = wimble.open_file(mock.endpoint + "/t.lance")
        assert file.take([0, 5]) == rows.take([0, 5])
        assert file.to_table(filter="id < 9") == rows.filter(pc.field("id") < 9)

    def test_a_password_and_a_query_are_sent_but_never_shown(self, mock, trips_path):
        mock.rule = serving(trips_path.read_bytes())
        url = mock.endpoint.replace("//", "//me:hunter2@") + "/a%2Fb c.vortex?signed=x%2Fhunter3"
        file = pickle.loads(pickle.dumps(wimble.open_file(url)))
        assert_same_rows(file.to_table(), trips.table())
        login = "Basic " + base64.b64encode(b"me:hunter2").decode()
        assert {(call.target, call.headers["Authorization"]) for call in mock.calls} == {
            ("/a%2Fb%20c.vortex?signed=x%2Fhunter3", login)
        }
        shown = [repr(file), file.scanner(filter="fare > 1").analyze_plan(), str(file.inspect())]
        mock.rule = lambda _: Answer(403)
        for action in (
            file.to_table,
            lambda: wimble.open_file(url),
            lambda: wimble.write_file(SMALL, url),
            lambda: wimble.write_file(SMALL, url.replace(".vortex", "")),
        ):
            with pytest.raises(wimble.Error) as error:
                action()
            shown.append(str(error.value))
        assert "hunter" not in str(shown)

    def test_redirects_and_servers_without_ranges(self, mock, trips_path):
        moved = Answer(302, b"moved", {"Location": "/new"})
        for rule in (
            serving(trips_path.read_bytes()),
            lambda _: Answer(200, trips_path.read_bytes()),
        ):
            mock.rule = lambda call, rule=rule: rule(call) if call.target == "/new" else moved
            assert_same_rows(wimble.open_file(f"{mock.endpoint}/old").to_table(), trips.table())

    def test_it_is_read_only(self, mock):
        with pytest.raises(wimble.UnsupportedError, match="read-only"):
            wimble.write_file(SMALL, f"{mock.endpoint}/a.vortex")
        mock.rule = lambda _: Answer(404)
        with pytest.raises(wimble.NotFoundError):
            wimble.open_file(f"{mock.endpoint}/a.vortex")

    def test_a_slow_request_times_out(self, mock):
        mock.delay = 5
        options = {"timeout": "50ms", "client_max_retries": "0"}
        with pytest.raises(wimble.StorageError, match="(?i)time"):
            wimble.open_file(f"{mock.endpoint}/a", storage_options=options)

    def test_a_proxy_is_used(self, mock):
        mock.rule = serving(small_file())
        url = f"{mock.endpoint}/a"
        assert len(wimble.open_file(url, storage_options={"proxy_url": mock.endpoint})) == 3
        assert mock.calls[0].target == url

    def test_certificates_are_checked(self, tmp_path):
        need(shutil.which("openssl"), "openssl is absent")
        key, certificate = tmp_path / "key", tmp_path / "certificate"
        command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=t"
        arguments = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
        subprocess.run([*command.split(), *arguments], check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        secure = FaultyProxy(tls=tls)
        secure.rule = serving(small_file())
        try:
            with pytest.raises(wimble.StorageError, match="certificate"):
                wimble.open_file(f"{secure.endpoint}/a")
            for options in (
                {"ca_bundle": str(certificate)},
                {"allow_invalid_certificates": "true"},
            ):
                assert len(wimble.open_file(f"{secure.endpoint}/a", storage_options=options)) == 3
        finally:
            secure.close()


class TestAccounts:
    @pytest.fixture(autouse=True)
    def _endpoints(self, mock, monkeypatch, _no_account):
        monkeypatch.setenv("AWS_ENDPOINT_URL", mock.endpoint)
        monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", mock.endpoint)
        monkeypatch.setenv("AWS_ENDPOINT_URL_STS", mock.endpoint)
        monkeypatch.setenv("AWS_ALLOW_HTTP", "true")
        mock.rule = serving(small_file())

    @staticmethod
    def signer(mock, **options):
        wimble.open_file("s3://bucket/a", storage_options=options)
        headers = mock.calls[-1].headers
        scope = re.search(r"Credential=(\w+)/\d+/([\w-]+)/s3/", headers["Authorization"] or "")
        return scope and (*scope.groups(), headers["x-amz-security-token"])

    def test_options_come_before_variables_and_those_before_profiles(
        self, mock, monkeypatch, tmp_path
    ):
        (tmp_path / "credentials").write_text(
            "[default]\naws_access_key_id = A\naws_secret_access_key = a\n"
            "# A comment\n[work]\r\naws_access_key_id=B\r\naws_secret_access_key=b\r\n"
            "aws_session_token = b=\n"
        )
        (tmp_path / "config").write_text(
            "[profile work]\nregion = eu-west-1\ns3 =\n  region = no\n"
            "[profile role]\nrole_arn = x\n"
        )
        assert self.signer(mock) == ("A", "us-east-1", None)
        monkeypatch.setenv("AWS_PROFILE", "work")
        assert self.signer(mock) == ("B", "eu-west-1", "b=")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "C")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "c")
        monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-west-2")
        assert self.signer(mock) == ("C", "eu-west-2", None)
        assert self.signer(mock, profile="default") == ("A", "eu-west-2", None)
        given = {"ACCESS_KEY_ID": "D", "secret_access_key": "d", "region": "auto"}
        assert self.signer(mock, **given) == ("D", "auto", None)
        assert self.signer(mock, skip_signature="true") is None
        with pytest.raises(wimble.UnsupportedError, match="role_arn"):
            self.signer(mock, profile="role")

    def test_the_instance_is_asked_only_on_request(self, mock):
        files = mock.rule
        keys = {"AccessKeyId": "E", "SecretAccessKey": "e", "Token": "t"}
        roles = "/latest/meta-data/iam/security-credentials/"
        pages = {
            roles: "role\n",
            f"{roles}role": json.dumps(keys | {"Expiration": in_minutes(60)}),
        }

        def rule(call):
            if (call.method, call.target) == ("PUT", "/latest/api/token"):
                return Answer(200, b"session")
            if call.headers["X-aws-ec2-metadata-token"] == "session":
                return Answer(200, pages[call.target].encode())
            return files(call)

        mock.rule = rule
        with pytest.raises(wimble.InvalidArgumentError, match="no AWS credentials"):
            self.signer(mock)
        assert mock.calls == []
        assert self.signer(mock, instance_metadata="true") == ("E", "us-east-1", "t")
        assert sum(call.method == "PUT" for call in mock.calls) == 1

    def test_the_container_is_asked_only_on_request_and_again_near_expiry(
        self, mock, monkeypatch, tmp_path
    ):
        files, token = mock.rule, tmp_path / "token"
        monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", f"{mock.endpoint}/keys")
        monkeypatch.setenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", str(token))

        def rule(call):
            if call.target != "/keys":
                return files(call)
            name = call.headers["Authorization"]
            keys = {"AccessKeyId": name, "SecretAccessKey": "s", "Token": "t"}
            body = json.dumps(keys | {"Expiration": in_minutes(3)}).encode()
            return Answer(403 if name == "refused" else 200, body)

        mock.rule = rule
        with pytest.raises(wimble.InvalidArgumentError, match="no AWS credentials"):
            self.signer(mock)
        assert mock.calls == []
        for written, used in (("F", "F"), ("G", "G"), ("refused", "G")):
            token.write_text(f"{written}\n")
            assert self.signer(mock, instance_metadata="true") == (used, "us-east-1", "t")

    def test_a_web_identity_is_exchanged_once(self, mock, monkeypatch, tmp_path):
        files, token = mock.rule, tmp_path / "token"
        monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(token))
        monkeypatch.setenv("AWS_ROLE_ARN", "arn:aws:iam::1:role/a+b")
        token.write_text("hunter2")
        refusal = b"<E><Error><Code>ExpiredToken</Code><Message>hunter2</Message></Error></E>"
        mock.rule = lambda _: Answer(400, refusal)
        with pytest.raises(wimble.StorageError, match="status 400, ExpiredToken$"):
            self.signer(mock)

        granted = f"""<R><AssumeRoleWithWebIdentityResult><Credentials>
            <AccessKeyId>H</AccessKeyId><SecretAccessKey>h</SecretAccessKey>
            <SessionToken>t</SessionToken><Expiration>{in_minutes(60)}</Expiration>
            </Credentials></AssumeRoleWithWebIdentityResult></R>"""
        mock.rule = lambda call: Answer(200, granted.encode()) if call.body else files(call)
        mock.forget()
        assert [self.signer(mock), self.signer(mock)] == [("H", "us-east-1", "t")] * 2
        (form,) = [dict(parse_qsl(call.body.decode())) for call in mock.calls if call.body]
        assert form == {
            "Action": "AssumeRoleWithWebIdentity",
            "Version": "2011-06-15",
            "RoleArn": "arn:aws:iam::1:role/a+b",
            "RoleSessionName": "wimble",
            "WebIdentityToken": "hunter2",
        }

    def test_object_settings_become_headers(self, mock):
        mock.rule = lambda _: Answer(200)
        options = {
            "skip_signature": "true",
            "aws_server_side_encryption": "AES256",
            "aws_request_payer": "true",
            "virtual_hosted_style_request": "true",
            "user_agent": "mine",
        }
        wimble.write_file(SMALL, "s3://bucket/a.vortex", storage_options=options)
        (call,) = mock.calls
        assert call.target == "/a.vortex"
        names = ("x-amz-server-side-encryption", "x-amz-request-payer", "user-agent")
        assert [call.headers[name] for name in names] == ["AES256", "requester", "mine"]

    @pytest.mark.parametrize(
        ("url", "options", "message"),
        [
            ("s3://bucket/a", {"regoin": "hunter2"}, "no storage option named regoin"),
            ("s3://bucket/a", {"access_key_id": "hunter2"}, "both"),
            ("s3://bucket/a", {"user_agent": "hunter2\r\nA: b"}, "control character"),
            ("s3://bucket/a", {"timeout": "hunter2"}, "a time such as"),
            ("s3://bucket/a", {"allow_http": "false"}, "set allow_http"),
            ("s3://bucket/a", {"profile": "absent"}, "no AWS profile named absent"),
            ("s3://bucket/a", {"s3_express": "true"}, "not supported"),
            ("s3://me:hunter2@bucket/a", {}, "name of a bucket"),
            ("s3://bucket/a/../b", {}, "'..'"),
        ],
    )
    def test_bad_settings_are_named_and_send_nothing(self, mock, url, options, message):
        with pytest.raises(wimble.Error, match=message) as error:
            wimble.open_file(url, storage_options={"skip_signature": "true", **options})
        assert "hunter2" not in str(error.value)
        assert mock.calls == []
