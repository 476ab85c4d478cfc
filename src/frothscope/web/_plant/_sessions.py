"""Logging in: a cookie for browsers, and HTTP Basic for programs."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.security import HTTPBasic, HTTPBasicCredentials
from pydantic import BaseModel, Field

from frothscope.core import InputError, Section
from frothscope.live import Monitor, WebUser
from frothscope.web._plant._accounts import Accounts
from frothscope.web._token import has_token, require_token

routes = APIRouter(tags=["session"])

_Basic = Annotated[HTTPBasicCredentials | None, Depends(HTTPBasic(auto_error=False))]


class Login(Section):
    name: Annotated[str, Field(max_length=100)]
    password: Annotated[str, Field(max_length=1000)]


class Visitor(BaseModel):
    #: None where the plant has no users.
    name: str | None = None
    #: None until logged in.
    role: Literal["viewer", "operator"] | None = None


def _cookie(request: Request) -> str:
    return f"frothscope-{request.url.port or 0}"  # browsers share cookies between ports


def _verified(request: Request, name: str, password: str) -> WebUser:
    return request.app.state.accounts.verify(
        name, password, request.client.host if request.client else ""
    )


@routes.get("/session")
def session(request: Request, basic: _Basic) -> Visitor:
    """Who is asking. Without users in the plant file, the token makes a viewer an operator."""
    accounts: Accounts = request.app.state.accounts
    if not accounts.users:
        return Visitor(role="operator" if has_token(request) else "viewer")
    user = accounts.session_user(request.cookies.get(_cookie(request), ""))
    if basic and not user:
        user = _verified(request, basic.username, basic.password)
    return Visitor(name=user.name, role=user.role) if user else Visitor()


@routes.post("/session")
def log_in(request: Request, response: Response, login: Login) -> Visitor:
    """Start a session, which a cookie carries."""
    accounts: Accounts = request.app.state.accounts
    if not accounts.users:
        raise InputError("This plant has no users, and needs no login.")
    user = _verified(request, login.name, login.password)
    response.set_cookie(
        _cookie(request),
        accounts.open_session(user),
        httponly=True,
        samesite="strict",
        secure=request.url.scheme == "https",
    )
    return Visitor(name=user.name, role=user.role)


@routes.delete("/session")
def log_out(request: Request, response: Response) -> None:
    """End the session."""
    request.app.state.accounts.close_session(request.cookies.get(_cookie(request), ""))
    response.delete_cookie(_cookie(request))


async def viewer(request: Request, visitor: Annotated[Visitor, Depends(session)]) -> Visitor:
    if visitor.role is None:
        # On our own pages, the challenge would open the browser's dialog over our form.
        challenge = {"WWW-Authenticate": 'Basic realm="frothscope"'}
        raise HTTPException(401, "Log in first.", {} if "referer" in request.headers else challenge)
    return visitor


async def operator(request: Request, visitor: Annotated[Visitor, Depends(viewer)]) -> str:
    if visitor.name is None:
        await require_token(request)
    if visitor.role != "operator":
        raise HTTPException(403, "Only an operator may change this.")
    return visitor.name or ""


async def _monitor(request: Request) -> Monitor:
    return request.app.state.monitor


async def _camera(name: str, monitor: Annotated[Monitor, Depends(_monitor)]) -> str:
    try:
        return monitor.plant.named(name).name
    except InputError as error:
        raise HTTPException(404, str(error)) from None


#: The operator's name, for the record.
Operator = Annotated[str, Depends(operator)]
Running = Annotated[Monitor, Depends(_monitor)]
CameraSettings = Annotated[str, Depends(_camera)]
