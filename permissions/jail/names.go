package jail

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/permissions"
)

// foldPath is a path as the checks below compare it: some file systems ignore case and the form of accents.
func foldPath(name string) string { return permissions.FoldName(filepath.ToSlash(name)) }

// looksSecret reports whether a path is one that credentials are kept under by
// convention, or a copy of one. Templates and public keys are not, and neither is
// source code that only has such a word in its name.
func looksSecret(given string) bool {
	name := foldPath(given)
	base := originalName(path.Base(name))
	if isTemplate(base) || base == "auth.json" && isTranslation(name) {
		return false
	}
	if isSecretFile(base) {
		return true
	}
	// These are secret only as files: many a package is called kubeconfig, and many a Python environment env.bak.
	isCopyOfEnv := base == "env" && path.Base(name) != base
	if isCopyOfEnv || strings.HasSuffix(base, "kubeconfig") {
		info, err := os.Stat(given)
		return err != nil || !info.IsDir()
	}
	return isCredentialPath(name)
}

// isCredentialPath reports whether a folded path is in one of the credentials, or in a copy of one.
func isCredentialPath(name string) bool {
	if !strings.Contains(name, "/.") { // each of them begins with a dot
		return false
	}
	elements := strings.Split(name, "/")
	for i, element := range elements {
		elements[i] = originalName(element)
	}
	plain := strings.Join(elements, "/")
	return containsElements(name, credentials) || containsElements(plain, credentials) ||
		strings.HasSuffix(plain, "/.git/credentials")
}

// HasSecretName is Jail.IsSecret for a path that no workspace is at hand for, such as one in an old journal.
func HasSecretName(path string) bool { return looksSecret(path) && !isPlainRegistryConfig(path) }

// isTemplate recognises a public key, and a file that shows the form of a secret one.
func isTemplate(base string) bool {
	for _, word := range []string{"example", "sample", "template", "tmpl", "tpl", "dist", "schema", "pub"} {
		if rest, ok := strings.CutSuffix(base, word); ok && endsWithSeparator(rest) {
			return true
		}
	}
	return slices.Contains([]string{"example.env", "sample.env", "template.env", "example.tfvars", "sample.tfvars"}, base)
}

// isTranslation recognises a file in a folder of translations, where auth.json holds the texts of a login page.
func isTranslation(name string) bool {
	// It is in that folder, or in the one for its language there. One further up says nothing of it.
	parent := path.Dir(name)
	folders := []string{"locales", "locale", "i18n", "lang", "translations"}
	return slices.Contains(folders, path.Base(parent)) || slices.Contains(folders, path.Base(path.Dir(parent)))
}

// publicKeyWords removes the words for a public key, so that a "key" that is left means a private one.
var publicKeyWords = strings.NewReplacer("pubkey", "", "publickey", "", "public_key", "", "public-key", "")

// isSecretFile judges a file by its own name, in lower case.
func isSecretFile(base string) bool {
	if base == "go.env" { // the defaults of a Go toolchain, which go cannot start without
		return false
	}
	ext := path.Ext(base)
	switch ext {
	case ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".keytab", ".kdbx", ".ppk",
		".tfstate", ".tfvars", ".env":
		return true
	case ".pem":
		return strings.Contains(publicKeyWords.Replace(base), "key") || strings.Contains(base, "priv")
	case ".yaml", ".yml":
		if strings.HasSuffix(strings.TrimSuffix(base, ext), "kubeconfig") {
			return true
		}
	case ".js", ".mjs", ".cjs", ".ts", ".go", ".py", ".md": // source code, such as .env.d.ts
		return false
	}
	switch base {
	case ".secrets", "_netrc", ".htpasswd", "credentials.json", "credentials.toml",
		"secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml", "service-account.json", "serviceaccountkey.json",
		"auth.json", "local.settings.json", "admin.conf", "super-admin.conf":
		return true
	}
	if isJoinedEnvVariant(base) {
		return true
	}
	// These come in variants, such as .env-prod and id_rsa_work.
	stems := []string{".env", ".envrc", ".flaskenv", ".dev.vars", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
	for _, stem := range stems {
		if rest, ok := strings.CutPrefix(base, stem); ok && (rest == "" || endsWithSeparator(rest[:1])) {
			isDotfile := stem[0] == '.'
			return isDotfile || ext == "" // id_rsa_parser.rs is no key
		}
	}
	return strings.HasSuffix(base, ".tfvars.json") || strings.HasPrefix(base, "client_secret") && ext == ".json"
}

// isJoinedEnvVariant recognises a copy of .env whose mark has no separator before it, as in .env2 and .envbackup.
func isJoinedEnvVariant(base string) bool {
	mark, ok := strings.CutPrefix(base, ".env")
	word := strings.Trim(mark, "0123456789")
	return ok && (word == "" || slices.Contains(copyWords, word))
}

// maxSettingsBytes is the size of the largest settings file that is searched for a login. A larger one is secret.
const maxSettingsBytes = 64 << 10

// loginPattern matches a login in the settings of npm or Yarn. Git must be able to read it too: see SecretContent.
const loginPattern = `_auth|_password|npmAuthToken|npmAuthIdent|://[^/[:space:]]*@`

func isRegistryConfig(name string) bool {
	return slices.Contains([]string{".npmrc", ".yarnrc.yml"}, filepath.Base(name))
}

// SecretContent is for a file whose name does not settle whether it is secret, and whose content is not the one on
// the disk, as in an old commit. It gives the pattern of the lines that would make it so, or "" if there is none.
// The pattern is a POSIX extended regular expression, to be matched with no regard to case.
func SecretContent(name string) string {
	if isRegistryConfig(name) {
		return loginPattern
	}
	// A certificate is often kept in one file with its key.
	ext := path.Ext(originalName(path.Base(foldPath(name))))
	if slices.Contains([]string{".pem", ".crt", ".cer", ".cert", ".asc", ".ovpn"}, ext) {
		return `-----BEGIN [A-Z0-9 ]*PRIVATE KEY`
	}
	return ""
}

// HoldsSecret reports whether a file is secret by its content. One with a NUL, as in UTF-16, cannot be judged, and
// counts as secret.
func HoldsSecret(name string, content []byte) bool {
	pattern := SecretContent(name)
	if pattern == "" {
		return false
	}
	matches, err := regexp.Match("(?i)"+pattern, content)
	return matches || err != nil || bytes.ContainsRune(content, 0)
}

// isPlainRegistryConfig recognises the many that projects commit, with settings and no login.
func isPlainRegistryConfig(name string) bool {
	if !isRegistryConfig(name) {
		return false
	}
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSettingsBytes {
		return false
	}
	content, err := os.ReadFile(name)
	return err == nil && !HoldsSecret(name, content)
}

// credentials are the files and folders in which programs keep logins. They are secret in any folder, not only at home.
var credentials = []string{
	".ssh", ".aws", ".azure", ".gnupg", ".kube", ".password-store", ".docker/config.json", ".config/gh",
	".config/gcloud", ".local/share/keyrings", ".cargo/credentials.toml", ".netrc", ".npmrc", ".pypirc", ".pgpass",
	".git-credentials", ".vault-token", ".bash_history", ".zsh_history", ".mozilla", ".config/google-chrome",
	".config/chromium", ".config/git/credentials", ".config/hub", ".config/glab-cli", ".config/rclone",
	".config/sops/age", ".config/containers/auth.json", ".cargo/credentials", ".gem/credentials",
	".terraform.d/credentials.tfrc.json", ".terraformrc", ".my.cnf", ".s3cfg", ".boto", ".dockercfg",
	".cache/huggingface/token", ".yarnrc.yml",
}

// macCredentials are secret only in the home folder, since a project may have a library folder with such names.
var macCredentials = []string{
	"Library/Keychains", "Library/Cookies", "Library/Application Support/Google/Chrome",
	"Library/Application Support/Chromium", "Library/Application Support/Firefox",
	"Library/Application Support/sops/age", "Library/Application Support/glab-cli", ".zsh_sessions", ".bash_sessions",
}

// Credentials lists where programs keep credentials, relative to a home folder.
func Credentials() []string { return slices.Concat(credentials, macCredentials) }

// containsElements reports whether a folded path has one of the wanted paths among its whole elements.
// Each of those must begin with a dot.
func containsElements(name string, wanted []string) bool {
	for {
		i := strings.Index(name, "/.")
		if i < 0 {
			return false
		}
		name = name[i+1:]
		for _, want := range wanted {
			if rest, ok := strings.CutPrefix(name, want); ok && (rest == "" || rest[0] == '/') {
				return true
			}
		}
	}
}
