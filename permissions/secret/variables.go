package secret

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The words of a variable's name, in capitals.
var (
	// secretWords make a secret wherever they stand, also as the end of a longer word, as in PGPASSWORD.
	secretWords = strings.Fields("PASSWORD PASSWD PASSPHRASE PASSCODE SECRET SECRETS TOKEN CREDENTIAL CREDENTIALS " +
		"APIKEY ACCESSKEY SECRETKEY PRIVATEKEY AUTHORIZATION SSHPASS SMTPPASS DBPASS PGPASS MNEMONIC")
	// lastWords do so only at the end of the name.
	lastWords = strings.Fields("PASS PWD PW PAT PSW AUTH CREDS COOKIE JWT WEBHOOK SALT")
	// stageWords at the end say only where the variable is used, as in DB_PASS_PROD.
	stageWords = strings.Fields("PROD PRODUCTION STAGING STAGE DEV TEST QA LOCAL")
	// metadataWords at the end say that the variable is only about a secret, as in TOKEN_FILE.
	metadataWords = strings.Fields("FILE PATH DIR FOLDER SOCK URL URI ENDPOINT HOST PORT NAME ID ARN USER " +
		"USERNAME TYPE KIND MODE FORMAT HEADER PREFIX PROVIDER HELPER BACKEND STORE COMMAND CMD LENGTH LEN " +
		"SIZE MIN MAX LIMIT COUNT BUDGET TTL TIMEOUT EXPIRY EXPIRATION LIFETIME SECONDS MINUTES HOURS DAYS " +
		"ENABLED DISABLED REQUIRED METHOD REGION VERSION")
	// secretKeys before KEY say that it opens something, and plainKeys that it names something.
	secretKeys = strings.Fields("API ACCESS PRIVATE SIGNING ENCRYPTION MASTER LICENSE AUTH CLIENT APP DEPLOY SSH ADMIN " +
		"SERVICE ACCOUNT SUBSCRIPTION SESSION JWT HMAC")
	plainKeys = strings.Fields("PARTITION SORT RANGE HASH SHARD FOREIGN ROW INDEX CACHE ROUTING IDEMPOTENCY LOOKUP GROUP " +
		"OBJECT PROJECT ISSUE PUBLIC PUB PUBLISHABLE CONFIG PREFIX LEADER HOT GPG STORAGE FEATURE")

	// identifier matches a column, a setting or a file.
	identifier = lazyRegexp(`^[A-Za-z]{1,20}([_./:]([A-Za-z]{1,20}|\d{1,4}))*$`)
	// fileName matches the key of an object in a store.
	fileName = lazyRegexp(`^[\w-]+(/[\w-]+)+\.[a-z]{2,7}$`)
)

// wordsOf splits a name into its words, in capitals, without one of the stageWords at the end.
func wordsOf(name string) []string {
	words := strings.FieldsFunc(strings.ToUpper(name), isSeparator)
	if last := len(words) - 1; last > 0 && slices.Contains(stageWords, words[last]) {
		return words[:last]
	}
	return words
}

// IsName reports whether a variable, a header or a flag with this name may hold a secret.
func IsName(name string) bool {
	words := wordsOf(name)
	return isSecretName(words) || isAmbiguousKeyName(words)
}

// isSecretName reports whether the name alone marks a secret, whatever the value looks like.
func isSecretName(words []string) bool {
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	if slices.Contains(metadataWords, last) {
		// Whoever has a webhook's address can post to it, and Vault's secret ID is a password.
		isWebhook := last == "URL" && slices.Contains(words, "WEBHOOK")
		return isWebhook || strings.HasSuffix(strings.Join(words, "_"), "VAULT_SECRET_ID")
	}
	for i, word := range words {
		word = strings.TrimRight(word, "0123456789")
		endsWord := func(end string) bool { return strings.HasSuffix(word, end) }
		isSecretKey := (word == "KEY" || word == "KEYS") && i > 0 && slices.Contains(secretKeys, words[i-1])
		if isSecretKey || slices.ContainsFunc(secretWords, endsWord) {
			return true
		}
	}
	isWorkingDir := last == "PWD" && len(words) == 1
	return slices.Contains(lastWords, last) && !isWorkingDir
}

// isAmbiguousKeyName reports whether the name ends in a KEY that could be a secret or only a name.
func isAmbiguousKeyName(words []string) bool {
	n := len(words)
	return n > 0 && words[n-1] == "KEY" && (n == 1 || !slices.Contains(plainKeys, words[n-2]))
}

// switchValues turn something on or off, so they are no secret under any name.
var switchValues = []string{"", "0", "1", "true", "false", "yes", "no", "on", "off"}

// isSecretByName reports whether a variable's name marks it as a secret, and its value does not rule that out.
func isSecretByName(name, value string) bool {
	if slices.Contains(switchValues, strings.ToLower(value)) || isPath(value) {
		return false
	}
	words := wordsOf(name)
	switch {
	case isSecretName(words):
		return true
	case isAmbiguousKeyName(words):
		return !isPlainName(value)
	case strings.HasPrefix(name, "BUNDLE_") && strings.Contains(name, "__"): // Bundler names a login after its host
		return !strings.HasPrefix(value, "-") && strings.Contains(value, ":") && !strings.Contains(value, "://")
	}
	// That is how password managers keep a vault open.
	return name == "BW_SESSION" || strings.HasPrefix(name, "OP_SESSION_")
}

// isPlainName recognises the value of a variable that only names something.
func isPlainName(value string) bool {
	return (identifier().MatchString(value) || fileName().MatchString(value)) && !looksRandom(value)
}

// isPath tells the place of a secret from a secret that happens to begin with a slash.
func isPath(value string) bool {
	if !filepath.IsAbs(value) && !strings.HasPrefix(value, "./") && !strings.HasPrefix(value, "~/") {
		return false
	}
	_, err := os.Lstat(value)
	return err == nil || filepath.Ext(value) != "" || strings.Count(value, "/") > 1 && !looksRandom(value)
}

// AddVariable makes the secret in a variable or a header known, if it has one.
func (m *Masker) AddVariable(name, value string) {
	passwords := loginPasswords(value)
	for _, found := range passwordsIn(value) {
		passwords = append(passwords, found.of(value))
	}
	for _, password := range passwords {
		if hasDigit(password) || len(password) >= minUnguessable { // a plain word would be masked in prose too
			m.addPassword(password)
		}
	}
	m.learnKeys(value)
	if !isSecretByName(name, value) {
		return
	}
	if scheme, rest, ok := strings.Cut(value, " "); ok && isSchemeWord(scheme) {
		value = rest
	}
	// Withholding a variable in doubt costs little, but masking its words would garble every file that has them.
	if looksRandom(value) || isSurelySecret(wordsOf(name), value) && !isPlaceholder(value) {
		m.addPassword(value)
	}
}

// isSurelySecret narrows isSecretByName to the names that leave no doubt, which they do by their last word.
func isSurelySecret(words []string, value string) bool {
	switch last := words[len(words)-1]; last {
	case "AUTH", "COOKIE": // as often the name of a method or of a cookie
		return !isPlainName(value)
	case "KEY":
		return isSecretName(words) || hasDigit(value)
	default:
		return isSecretName([]string{last})
	}
}
