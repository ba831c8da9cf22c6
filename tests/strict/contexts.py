"""Has EGL, WGL and SDL refuse what a profile lacks, and notes the version that they were asked for."""

import sys

from engine.graphics.gl import opengl_module


def intercept_contexts(driver):
    (_intercept_wgl if sys.platform == "win32" else _intercept_egl)(driver)
    _intercept_windows(driver)


def _intercept_egl(driver):
    EGL = opengl_module("EGL")
    create = EGL.eglCreateContext

    def strict(display, config, shared, attributes):
        asked = dict(zip(attributes[:-1:2], attributes[1::2], strict=True))
        version = asked.get(EGL.EGL_CONTEXT_MAJOR_VERSION, 1), asked.get(EGL.EGL_CONTEXT_MINOR_VERSION, 0)
        return create(display, config, shared, attributes) if driver.grants(version) else EGL.EGL_NO_CONTEXT

    EGL.eglCreateContext = strict


def _intercept_wgl(driver):
    WGL = opengl_module("WGL.offscreen")
    attributes = WGL.context_attributes

    def strict(*, version, **others):
        if not driver.grants(version):
            raise WGL.WGLError("no such version")
        return attributes(version=version, **others)

    WGL.context_attributes = strict


def _intercept_windows(driver):
    from engine.live.window import pygame

    asked, set_attribute, create = {}, pygame.display.gl_set_attribute, pygame.Window

    def noting(attribute, value):
        asked[attribute] = value
        set_attribute(attribute, value)

    def strict(*arguments, **options):
        if (
            driver.profile.is_mac
            and not asked.get(pygame.GL_CONTEXT_FLAGS, 0) & pygame.GL_CONTEXT_FORWARD_COMPATIBLE_FLAG
        ):
            raise pygame.error("the context must be forward-compatible")
        if not driver.grants((asked[pygame.GL_CONTEXT_MAJOR_VERSION], asked[pygame.GL_CONTEXT_MINOR_VERSION])):
            raise pygame.error("no such version")
        return create(*arguments, **options)

    pygame.display.gl_set_attribute, pygame.Window = noting, strict
