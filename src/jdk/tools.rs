//! The JDK's tools. Each is a Java program, whose executable does no more than name its main class.

use std::ffi::{OsStr, OsString};

use super::installation::{Jdk, TOOLS_JAR};

pub struct Tool {
    name: &'static str,
    module: &'static str,
    class: &'static str,
}

const fn tool(name: &'static str, module: &'static str, class: &'static str) -> Tool {
    Tool { name, module, class }
}

/// Those without a module left the JDK soon after 8. Those that read HotSpot's memory are not here.
const TOOLS: &[Tool] = &[
    tool("extcheck", "", "com.sun.tools.extcheck.Main"),
    tool("idlj", "java.corba", "com.sun.tools.corba.se.idl.toJavaPortable.Compile"),
    tool("jar", "jdk.jartool", "sun.tools.jar.Main"),
    tool("jarsigner", "jdk.jartool", "sun.security.tools.jarsigner.Main"),
    tool("javac", "jdk.compiler", "com.sun.tools.javac.Main"),
    tool("javadoc", "jdk.javadoc", "jdk.javadoc.internal.tool.Main"),
    tool("javah", "jdk.compiler", "com.sun.tools.javah.Main"),
    tool("javap", "jdk.jdeps", "com.sun.tools.javap.Main"),
    tool("jcmd", "jdk.jcmd", "sun.tools.jcmd.JCmd"),
    tool("jconsole", "jdk.jconsole", "sun.tools.jconsole.JConsole"),
    tool("jdb", "jdk.jdi", "com.sun.tools.example.debug.tty.TTY"),
    tool("jdeprscan", "jdk.jdeps", "com.sun.tools.jdeprscan.Main"),
    tool("jdeps", "jdk.jdeps", "com.sun.tools.jdeps.Main"),
    tool("jfr", "jdk.jfr", "jdk.jfr.internal.tool.Main"),
    tool("jimage", "jdk.jlink", "jdk.tools.jimage.Main"),
    tool("jinfo", "jdk.jcmd", "sun.tools.jinfo.JInfo"),
    tool("jjs", "jdk.scripting.nashorn.shell", "jdk.nashorn.tools.jjs.Main"),
    tool("jlink", "jdk.jlink", "jdk.tools.jlink.internal.Main"),
    tool("jmap", "jdk.jcmd", "sun.tools.jmap.JMap"),
    tool("jmod", "jdk.jlink", "jdk.tools.jmod.Main"),
    tool("jnativescan", "jdk.jdeps", "com.sun.tools.jnativescan.Main"),
    tool("jpackage", "jdk.jpackage", "jdk.jpackage.main.Main"),
    tool("jps", "jdk.jcmd", "sun.tools.jps.Jps"),
    tool("jrunscript", "java.scripting", "com.sun.tools.script.shell.Main"),
    tool("jshell", "jdk.jshell", "jdk.internal.jshell.tool.JShellToolProvider"),
    tool("jstack", "jdk.jcmd", "sun.tools.jstack.JStack"),
    tool("jstat", "jdk.jcmd", "sun.tools.jstat.Jstat"),
    tool("jwebserver", "jdk.httpserver", "sun.net.httpserver.simpleserver.JWebServer"),
    tool("keytool", "java.base", "sun.security.tools.keytool.Main"),
    tool("native2ascii", "", "sun.tools.native2ascii.Main"),
    tool("pack200", "java.base", "com.sun.java.util.jar.pack.Driver"),
    tool("rmic", "jdk.rmic", "sun.rmi.rmic.Main"),
    tool("rmid", "java.rmi", "sun.rmi.server.Activation"),
    tool("rmiregistry", "java.rmi", "sun.rmi.registry.RegistryImpl"),
    tool("schemagen", "jdk.xml.bind", "com.sun.tools.internal.jxc.SchemaGenerator"),
    tool("serialver", "jdk.compiler", "sun.tools.serialver.SerialVer"),
    tool("wsgen", "jdk.xml.ws", "com.sun.tools.internal.ws.WsGen"),
    tool("wsimport", "jdk.xml.ws", "com.sun.tools.internal.ws.WsImport"),
    tool("xjc", "jdk.xml.bind", "com.sun.tools.internal.xjc.Driver"),
];

/// The tools that run or compile against a user's code, and so need all the usual modules.
const WITH_ALL_MODULES: [&str; 6] = ["javac", "javadoc", "jconsole", "jjs", "jlink", "jrunscript"];

impl Tool {
    pub fn named(name: &OsStr) -> Option<&'static Tool> {
        TOOLS.iter().find(|tool| name == tool.name)
    }

    /// Whether `dir/*` in the tool's own class path options is for the launcher to expand.
    pub fn takes_wildcards(&self) -> bool {
        ["javac", "javadoc", "javah", "javap", "jdeps"].contains(&self.name)
    }

    /// The words that make `java` run the tool.
    pub fn command(&self, jdk: &Jdk) -> Vec<OsString> {
        let mut words = vec![["-Dapplication.home=".as_ref(), jdk.root().as_os_str()].join(OsStr::new(""))];
        if jdk.has_modules() {
            words.extend(WITH_ALL_MODULES.contains(&self.name).then(|| "--add-modules=ALL-DEFAULT".into()));
            words.extend(["-m".into(), format!("{}/{}", self.module, self.class).into()]);
            return words;
        }
        let class = match self.name {
            "javadoc" => "com.sun.tools.javadoc.Main",
            "jjs" => "jdk.nashorn.tools.Shell",
            _ => self.class,
        };
        let jars = [TOOLS_JAR, "lib/jconsole.jar"].map(|jar| jdk.root().join(jar).into_os_string());
        words.extend(["-cp".into(), jars.join(OsStr::new(":")), class.into()]);
        words
    }
}
