"""The modules that came with any Python, whichever one runs this."""

import sys

_OF_OTHER_VERSIONS = """
    BaseHTTPServer Bastion CGIHTTPServer ConfigParser Cookie DocXMLRPCServer HTMLParser MimeWriter
    Queue ScrolledText SimpleDialog SimpleHTTPServer SimpleXMLRPCServer SocketServer StringIO Tix
    Tkconstants Tkinter UserDict UserList UserString __builtin__ __main__ _winreg aifc annotationlib
    anydbm asynchat asyncore audioop binhex bsddb cPickle cStringIO cgi cgitb chunk commands
    compiler compression cookielib copy_reg crypt dbhash dircache distutils dumbdbm dummy_thread
    dummy_threading exceptions formatter fpformat future_builtins gdbm hotshot htmlentitydefs
    htmllib httplib imghdr imp imputil lib2to3 macpath mailcap markupbase md5 mimetools msilib mutex
    new nis nntplib ossaudiodev parser pipes popen2 repr rfc822 robotparser sets sgmllib sha smtpd
    sndhdr spwd sre statvfs sunau symbol telnetlib test thread tkColorChooser tkCommonDialog
    tkFileDialog tkFont tkMessageBox tkSimpleDialog ttk urllib2 urlparse uu whichdb xdrlib xmllib
    xmlrpclib
"""
STANDARD_MODULES = sys.stdlib_module_names.union(_OF_OTHER_VERSIONS.split())
