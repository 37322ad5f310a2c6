"""One small file for each way to state a dependency on `lib`, or to look as if it did.

A case is `(file, content, scope)`. The scope is None if there is no dependency. `»` marks the line
that states it.
"""

REMOTE = "git@code.example.test:acme/lib.git"
URL = "https://code.example.test/acme/lib"
LIB = {
    "pyproject.toml": '[project]\nname = "Acme_Lib"',
    "package.json": '{"name": "@acme/lib"}',
    "Cargo.toml": '[package]\nname = "acme-lib"',
    "go.mod": "module example.test/lib",
    "pom.xml": "<project><groupId>io.acme</groupId><artifactId>lib</artifactId></project>",
    "src/Acme.Lib/Acme.Lib.csproj": "<Project/>",
    "acme.gemspec": "Gem::Specification.new 'acme-lib', version do |s|\nend",
    "composer.json": '{"name": "acme/lib"}',
    "charts/lib/Chart.yaml": "name: lib",
    "catalog-info.yaml": "kind: Component\nmetadata: {name: lib}\nspec: {providesApis: [quotes]}",
}
_MAVEN = "<groupId>io.acme</groupId><artifactId>lib</artifactId>"


def _pom(path, inner=_MAVEN, before=""):
    tags = path.split("/")
    opening, closing = "".join(f"<{t}>" for t in tags), "".join(f"</{t}>" for t in tags[::-1])
    return f'<project xmlns="urn:pom">{before}\n»{opening}{inner}{closing}\n</project>'


def _gradle(statement):
    return f"dependencies {{\n»  {statement}\n}}"


def _msbuild(item, properties=""):
    group = f"<PropertyGroup>{properties}</PropertyGroup>"
    return f"<Project>{group}<ItemGroup>\n»{item}\n</ItemGroup></Project>"


def _module(source):
    return f'# Shared.\nmodule "m" {{\n  tags = {{ source = "x" }}\n»  source = "{source}"\n}}'


def _service(body):
    return f"services:\n  web:\n    ports: !reset []\n»    {body}"


def _npm(spec, key="x"):
    return f'{{"x": {{"dependencies": {{"{key}": 1}}}},\n"dependencies": {{\n»"{key}": "{spec}"}}}}'


_MANAGED = "dependencyManagement/dependencies/dependency"
SPELLINGS = [
    ("pyproject.toml", '[project]\ndependencies = [\n# "acme-lib"\n»"acme-lib",\n]', "runtime"),
    ("pyproject.toml", '[project]\n»dependencies = ["x @ {root:parent:uri}/lib"]', "runtime"),
    (
        "pyproject.toml",
        '[project]\n»dependencies = ["x @ file:///${PROJECT_ROOT}/../lib"]',
        "runtime",
    ),
    (
        "pyproject.toml",
        f'[project]\n»dependencies = ["x"]\n[tool.uv.sources]\nx.git = "{URL}"',
        "runtime",
    ),
    (
        "pyproject.toml",
        '[project]\n»dependencies = ["x"]\n[tool.uv.sources]\nx = [{path = "../lib"}]',
        "runtime",
    ),
    ("pyproject.toml", f'[tool.poetry.dependencies]\n»x = {{git = "{REMOTE}"}}', "runtime"),
    ("pyproject.toml", '[tool.hatch.envs.default]\n»dependencies = ["acme-lib"]', "dev"),
    ("Pipfile", '[packages]\n»acme-lib = "*"', "runtime"),
    ("requirements.txt", "--pre\n»acme.lib==1 \\\n  --hash=sha256:0  # pinned", "runtime"),
    ("requirements.txt", "six\n»-e ../lib[fast]", "runtime"),
    (
        "requirements.txt",
        "»-e git+ssh://git@code.example.test:2222/acme/lib.git@v1#egg=x",
        "runtime",
    ),
    ("requirements.txt", f"»x @ {URL}/archive/v1.zip", "runtime"),
    ("requirements.txt", "acme-lib @ git+https://code.example.test/other/lib", None),
    ("requirements.txt", "# by pip-compile\nacme-lib==1\n    # via other", None),
    ("requirements.txt", "# by pip-compile\n»acme-lib==1\n    # via\n    #   -r x.in", "runtime"),
    ("requirements/base.txt", "»acme-lib", "runtime"),
    ("test-requirements.txt", "»acme-lib", "dev"),
    ("docs/requirements.txt", "»acme-lib", "dev"),
    ("setup.cfg", "[options]\ninstall_requires =\n  six\n»  acme-lib>=1", "runtime"),
    ("setup.cfg", "[options.extras_require]\n»test = acme-lib", "dev"),
    (
        "setup.py",
        '»NEEDS = ["acme-lib"]\nsetuptools.setup(install_requires=NEEDS + ["six"])',
        "runtime",
    ),
    ("setup.py", 'setup(name="app",\n»extras_require={"docs": "acme-lib"})', "dev"),
    ("package.json", _npm("1", "@acme/lib"), "runtime"),
    ("package.json", _npm(f"git+{URL}.git#v2"), "runtime"),
    ("package.json", _npm("git+ssh://git@code.example.test:Acme/Lib.git"), "runtime"),
    ("package.json", _npm("github:other/lib", "@acme/lib"), None),
    ("package.json", '{"//": "a", "//": "b",\n»"dependencies": {"@acme/lib": "1"}}', "runtime"),
    ("web/package.json", _npm("link:../../lib"), "runtime"),
    ("examples/one/package.json", _npm("1", "@acme/lib"), "dev"),
    ("node_modules/x/package.json", _npm("1", "@acme/lib"), None),
    (
        "Cargo.toml",
        '[dev-dependencies]\nx = "1"\n[dependencies]\n»acme_lib = {\nversion = "1",\n}',
        "runtime",
    ),
    ("Cargo.toml", f'»[build-dependencies.x]\ngit = "{URL}"', "build"),
    ("cmd/go.mod", "module a\n»require example.test/lib v1.0.0", "runtime"),
    ("go.mod", "module a\n»require code.example.test/acme/lib/v3 v3.0.0", "runtime"),
    (
        "go.mod",
        "module a\ntool example.test/lib/cmd\n»require example.test/lib v1 // indirect",
        "build",
    ),
    ("pom.xml", _pom("dependencies/dependency"), "runtime"),
    ("pom.xml", _pom("dependencies/dependency", _MAVEN + "<scope>test</scope>"), "dev"),
    ("pom.xml", _pom("profiles/profile/dependencies/dependency"), "runtime"),
    ("pom.xml", _pom("parent", before="<name>J&oslash;rn</name>"), "build"),
    ("pom.xml", _pom("build/plugins/plugin"), "build"),
    ("pom.xml", _pom(_MANAGED), None),
    ("pom.xml", _pom(_MANAGED, _MAVEN + "<scope>import</scope>"), "build"),
    ("pom.xml", _pom("dependencies/dependency/exclusions/exclusion"), None),
    (
        "pom.xml",
        _pom(
            "dependencies/dependency",
            _MAVEN.replace("io.acme", "${g}"),
            "<groupId>io.acme</groupId><properties><g>${project.groupId}</g></properties>",
        ),
        "runtime",
    ),
    ("build.gradle", _gradle("implementation 'io.acme:lib:1'"), "runtime"),
    ("build.gradle", _gradle("api group: 'io.acme',\n name: 'lib'"), "runtime"),
    ("build.gradle", "def g = 'io.acme'\n" + _gradle('compileOnly "$g:lib:${v}"'), "build"),
    ("build.gradle.kts", _gradle('testImplementation("io.acme", "lib", "1")'), "dev"),
    ("build.gradle.kts", _gradle('api(platform("io.acme:lib:1"))'), "build"),
    ("build.gradle.kts", "jvmTest {\n" + _gradle('api("io.acme:lib")') + "}", "dev"),
    ("build.gradle", _gradle("constraints { api 'io.acme:lib:1' } // api 'io.acme:lib:1'"), None),
    ("build.gradle", _gradle("api('a:b:1') { exclude group: 'io.acme', name: 'lib' }"), None),
    ("settings.gradle", "»includeBuild '../lib'", "build"),
    ("gradle/libs.versions.toml", '[libraries]\nlib = "io.acme:lib:1"', None),
    ("src/App/App.csproj", _msbuild('<PackageReference Include="acme.lib" />'), "runtime"),
    (
        "App.FSPROJ",
        _msbuild('<packagereference include="Acme.Lib" PrivateAssets="All" />'),
        "build",
    ),
    (
        "App.csproj",
        _msbuild(r'<ProjectReference Include="$(Up)\src\Acme.Lib\A.csproj" />', r"<Up>..\lib</Up>"),
        "runtime",
    ),
    ("App.Tests/A.csproj", _msbuild('<PackageReference Include="Acme.Lib" />'), "dev"),
    ("Directory.Packages.props", _msbuild('<PackageVersion Include="Acme.Lib" />'), None),
    ("packages.config", '<packages>\n»<package id="Acme.Lib" /></packages>', "runtime"),
    ("Gemfile", "group :test do\n  if x\n  end\nend\n»gem 'acme-lib' # ours", "runtime"),
    ("Gemfile", 'group :development, :test do\n»  gem "acme-lib"\nend', "dev"),
    ("Gemfile", f"»gem 'x',\n  :git => '{REMOTE}'", "runtime"),
    ("Gemfile", "path '../lib' do\n»  gem 'x', groups: %i[test]\nend", "dev"),
    ("Gemfile", "gemspec\n»gem 'acme-lib'", "dev"),
    ("Gemfile", "=begin\ngem 'acme-lib'\n=end\n# gem 'acme-lib'", None),
    ("app.gemspec", "»s.add_runtime_dependency(%q<acme-lib>.freeze, ['>= 1'])", "runtime"),
    ("app.gemspec", '»s.add_development_dependency "acme-lib"', "dev"),
    ("composer.json", '{"require": {"php": "8",\n»"Acme/Lib": "1"}}', "runtime"),
    ("composer.json", f'{{"repositories": [{{"type": "vcs", "url": "{URL}"}}]}}', None),
    ("main.tf", _module(f"git::{URL}.git//modules/a?ref=v1"), "deploy"),
    ("envs/prod/net.tf", _module(f"{REMOTE}?ref=v1"), "deploy"),
    ("main.tf", _module("../lib"), "deploy"),
    ("main.tf.json", '{"module": {"m": {\n»"source": "../lib"}}}', "deploy"),
    (
        "terragrunt.hcl",
        f'terraform {{\n»source = "git::{REMOTE}//a?ref=${{local.v}}"\n}}',
        "deploy",
    ),
    ("compose.yaml", _service("build: ../lib"), "deploy"),
    ("docker-compose.prod.yml", _service(f"build: {{context: '{URL}.git#main'}}"), "deploy"),
    ("environment.yaml", "dependencies:\n- python=3\n- pip:\n»  - acme-lib>=1", "runtime"),
    ("environment-dev.yml", "dependencies:\n»- conda-forge::acme_lib >=1", "dev"),
    ("environment.yml", "name: acme-lib\nvariables: {a: acme-lib}", None),
    ("pixi.toml", '[pypi-dependencies]\n»x = { path = "../lib" }', "runtime"),
    ("pixi.toml", '[feature.test.target.linux-64.dependencies]\n»acme-lib = "*"', "dev"),
    ("pyproject.toml", '[tool.pixi.dependencies]\n»acme-lib = "*"', "runtime"),
    ("docker-compose.test.yml", _service("image: acme/lib"), "dev"),
    ("compose.yaml", _service("image: ${REGISTRY:-host.test:5000}/acme/lib:${TAG}"), "deploy"),
    ("compose.yaml", "x-a: &a\n»  image: acme/lib\nservices:\n  web: {<<: *a}", "deploy"),
    ("compose.yaml", "include:\n»  - ../lib/compose.yaml", "deploy"),
    ("compose.yaml", _service("image: ghcr.io/acme/lib/worker"), "deploy"),
    ("compose.yaml", _service("image: lib"), None),
    ("compose.yaml", _service("image: docker.io/library/lib"), None),
    ("compose.yaml", _service("image: bitnami/lib"), None),
    ("compose.yaml", _service("image: ghcr.io/other/lib"), None),
    ("Dockerfile", "ARG BASE=acme/lib:1\n»from --platform=$P \\\n  ${BASE} as base", "build"),
    ("docker/api.Dockerfile", "FROM scratch\n»COPY --from=acme/lib@sha256:0 /a /a", "build"),
    ("compose.yaml", _service("image: lib/lib"), None),
    ("compose.yaml", _service("image: quay.io/lib/lib:26"), None),
    ("Dockerfile", "FROM a\nCOPY <<A <<-'B' /\nFROM acme/lib\nA\nFROM acme/lib\n\tB", None),
    ("Dockerfile", "FROM a\nRUN <<END\nx\nEND\nRUN echo 1 <<y\n»FROM acme/lib", "build"),
    ("Dockerfile", "FROM alpine AS lib\nFROM lib", None),
    ("Chart.yaml", "dependencies:\n»- name: lib\n  repository: oci://host.test/charts", "deploy"),
    ("Chart.yaml", "dependencies:\n»- name: x\n  repository: file://../lib/charts/lib", "deploy"),
    (
        "Chart.yaml",
        "dependencies:\n- name: lib\n  repository: https://charts.bitnami.com/bitnami",
        None,
    ),
    (
        "Chart.yaml",
        "dependencies:\n- name: lib\n  repository: https://other.github.io/charts",
        None,
    ),
    (".gitmodules", f'[submodule "x"]\n\tpath = x\n»\tURL = "{URL}" ; ours', "build"),
    (".gitmodules", '[submodule "x"]\n»url = ../lib.git', "build"),
    (".github/workflows/ci.yml", "jobs:\n  a:\n    steps:\n»    - uses: acme/lib/setup@v1", "ci"),
    (
        ".github/workflows/ci.yaml",
        "jobs:\n  a:\n»    uses: Acme/Lib/.github/workflows/a.yml@v1",
        "ci",
    ),
    (".github/workflows/ci.yml", "jobs:\n  a:\n    steps:\n    - uses: other/lib@v1", None),
    (".gitlab-ci.yml", "a: !reference [b]\ninclude:\n»- project: acme/lib\n  file: a.yml", "ci"),
    (".gitlab-ci.yml", "include:\n»  component: $CI_SERVER_FQDN/acme/lib/scan@1", "ci"),
    (
        "catalog-info.yaml",
        "metadata: {name: app}\nspec:\n  dependsOn:\n»  - Component:default/Lib",
        "runtime",
    ),
    (
        "catalog-info.yaml",
        "a: 1\n---\nmetadata: {name: app}\nspec:\n»  consumesApis: [quotes]",
        "runtime",
    ),
    ("catalog-info.yaml", "metadata: {name: app}\nspec:\n  dependsOn: ['resource:lib']", None),
]
