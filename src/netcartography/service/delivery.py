"""Sending alerts to a receiver that may be down: one firing and then one resolution for each."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd
import requests

from netcartography.errors import InputError
from netcartography.service.alerts import Alert
from netcartography.service.config import Receiver, ReceiverName
from netcartography.service.store import Store

RESEND = pd.Timedelta(minutes=1)
# Alertmanager resolves an alert that is not sent again by this time. It must outlast a restart of the service.
EXPIRY = pd.Timedelta(minutes=30)
TIMEOUT = 10  # seconds


@dataclass(frozen=True)
class Sent:
    """What a receiver has been told of an alert. Times are in ISO 8601."""

    alert: Alert
    starts: str
    ends: str | None = None

    @property
    def status(self) -> str:
        return "resolved" if self.ends else "firing"


class Courier:
    """`least_firing` keeps a late alert firing for long enough that the receiver passes it on."""

    def __init__(self, name: ReceiverName, receiver: Receiver, store: Store, least_firing: pd.Timedelta) -> None:
        self.name, self._receiver, self._store, self._least_firing = name, receiver, store, least_firing
        self._saved = store.part(name) or b"[]"
        earlier = (Sent(**fields | {"alert": Alert(**fields["alert"])}) for fields in json.loads(self._saved))
        self._sent = {sent.alert.id: sent for sent in earlier}
        self._resent: pd.Timestamp | None = None
        self._token = receiver.token(name)

    def deliver(self, alerts: Iterable[Alert], now: pd.Timestamp) -> None:
        """`alerts` are those that are firing or have lately resolved. One that is not among them has resolved."""
        current = {alert.id: alert for alert in alerts}
        try:
            for id, alert in current.items():
                if id not in self._sent:
                    self._send(Sent(alert, now.isoformat()), now)
            for id, sent in list(self._sent.items()):
                if not sent.ends:
                    self._follow_up(sent, current.get(id), now)
                if self._sent[id].ends and id not in current:
                    del self._sent[id]
            if self.name == "alertmanager" and (self._resent is None or now - self._resent >= RESEND):
                self._post([_for_alertmanager(sent, now) for sent in self._sent.values() if not sent.ends])
                self._resent = now
        finally:
            # On a full disk this fails, and the record in memory still keeps anything from being sent twice.
            if (content := json.dumps([asdict(sent) for sent in self._sent.values()]).encode()) != self._saved:
                self._store.save({self.name: content})
                self._saved = content

    def _follow_up(self, sent: Sent, alert: Alert | None, now: pd.Timestamp) -> None:
        # The labels stay those of the firing, even if the config has changed since.
        sent = replace(sent, alert=replace(alert, labels=sent.alert.labels)) if alert else sent
        self._sent[sent.alert.id] = sent
        if not (alert and alert.firing) and now - pd.Timestamp(sent.starts) >= self._least_firing:
            self._send(replace(sent, ends=now.isoformat()), now)

    def _send(self, sent: Sent, now: pd.Timestamp) -> None:
        body = _for_alertmanager(sent, now)
        if self.name == "alertmanager":
            self._post([body])
        else:
            self._post(body | {"id": sent.alert.id, "status": sent.status, "endsAt": sent.ends})
        self._sent[sent.alert.id] = sent

    def _post(self, body: Any) -> None:
        """No message repeats the URL, since a webhook's address is often its secret."""
        receiver = self._receiver
        url = receiver.url.get_secret_value()
        if self.name == "alertmanager":
            url = url.rstrip("/").removesuffix("/api/v2/alerts") + "/api/v2/alerts"
        try:
            answer = requests.post(
                url,
                json=body,
                headers={"Authorization": f"Bearer {self._token}"} if self._token else {},
                verify=str(receiver.ca_file) if receiver.ca_file else True,
                timeout=TIMEOUT,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise InputError(
                f"There was no answer ({type(error).__name__}). Check the URL, and that it is up."
            ) from None
        if not 200 <= answer.status_code < 300:
            raise InputError(f"The alert was refused (HTTP {answer.status_code}). Check the URL and the token.")


def _for_alertmanager(sent: Sent, now: pd.Timestamp) -> dict[str, Any]:
    times = {"startsAt": sent.starts, "endsAt": sent.ends or (now + EXPIRY).isoformat()}
    return {"labels": sent.alert.labels, "annotations": sent.alert.annotations, **times}
