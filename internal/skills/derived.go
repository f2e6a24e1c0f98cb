package skills

type derivedFile struct {
	Skill  string `json:"skill"`
	Digest string `json:"digest"`
}

const archiveName = "_archive"
