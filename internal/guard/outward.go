package guard

// outwardKind is a way in which a command reaches beyond the slot.
type outwardKind int

const (
	pushing outwardKind = iota
	publishing
	deploying
	remoteShells
	requests
	databases
	containers
	clouds
	machine
	agents
	usersWork
	usersStash
)

// explain tells the agent what is wrong with a command of this kind, and what to do instead.
func (k outwardKind) explain() (why, instead string) {
	const sayIt = "Finish the work in the checkout, and say in your result what is left to run."
	switch k {
	case pushing:
		return "sends work to a remote", "Leave your work in the checkout: hench tests and delivers it."
	case publishing:
		return "publishes a package or acts on a registry's account", "Build or pack it locally to check it."
	case deploying:
		return "is named for deploying or releasing", sayIt
	case remoteShells:
		return "reaches another machine", sayIt
	case requests:
		return "may reach a host other than this machine", "Requests may go to localhost or 127.0.0.1, written out in the command. Get packages with a package manager."
	case databases:
		return "is a database client, and may reach real data", "Use the project's tests, or SQLite on a file in the checkout."
	case containers:
		return "drives containers or virtual machines, which are outside the sandbox", "Run the tests that need none, and say in your result which you could not run."
	case clouds:
		return "acts on an account at a cloud or a forge", sayIt
	case machine:
		return "changes this machine or the user's settings", "Work without root, and keep changes inside the checkout."
	case agents:
		return "starts agents or changes a run, outside this run's limits", "Do the work yourself. `hench task` reads and changes the backlog."
	case usersWork:
		return "would change the settings of the user's own repo, or discard what it keeps", "Leave its stashes, branches, ignored files and settings as they are."
	case usersStash:
		return "shares its list with the stashes of the user's own repo", "To see the old code, use `git show HEAD:FILE`, or unpack `git archive HEAD` in a temporary folder."
	}
	return "reaches outside the checkout", sayIt
}

func outwardTable() map[string]outwardKind {
	return expandKeys(map[string]outwardKind{
		`twine goreleaser semantic-release release-it release-please np gh-pages ghp-import jreleaser cargo-release ovsx vsce
		fastlane chromatic codecov coveralls pkg-pr-new oras`: publishing,

		`ssh scp sftp mosh autossh sshpass sshfs ssh-copy-id ssh-keyscan rsh rlogin ftp lftp tftp smbclient rclone
		ansible ansible-playbook ansible-pull salt salt-ssh fab fabric cap capistrano kamal mina dep pssh tsh
		ngrok cloudflared localtunnel lt tailscale`: remoteShells,

		`aria2c axel httpie lynx w3m links dig nslookup host whois nmap traceroute mtr yt-dlp youtube-dl
		mail mailx sendmail mutt msmtp swaks xdg-open open`: requests,

		`psql pgcli pg_dump pg_dumpall pg_restore pgbench createdb dropdb createuser dropuser mysql mycli mariadb mysqladmin mysqldump
		mongo mongosh mongodump mongorestore mongoimport mongoexport redis-cli valkey-cli cqlsh sqlcmd sqlplus clickhouse
		clickhouse-client influx cockroach snowsql usql cypher-shell etcdctl kcat kafkacat rabbitmqctl turso pscale neonctl`: databases,

		`docker docker-compose podman podman-compose buildah nerdctl skopeo crane ctr crictl finch colima lima limactl lxc incus
		singularity apptainer vagrant multipass virsh kind k3d minikube skaffold tilt act devcontainer earthly dagger ko pack`: containers,

		`gh glab hub tea lab jira aws awscli aws-vault s3cmd s5cmd sam cdk aws-cdk cdktf amplify eb copilot eksctl gcloud gsutil bq firebase az azd
		azure azcopy func doctl hcloud linode scw oci ibmcloud aliyun openstack cf heroku fly flyctl vercel vc netlify ntl wrangler railway render
		surge supabase convex serverless sls sst zappa chalice modal dokku eas terraform tofu terragrunt pulumi packer nomad consul vault op doppler
		kubectl k9s oc helm helmfile argocd flux istioctl stripe twilio sentry shopify databricks circleci buildkite-agent hf huggingface wandb
		sentry-cli huggingface-cli`: clouds,

		`su chroot systemctl service launchctl crontab at shutdown reboot halt poweroff mount umount mkfs fdisk diskutil iptables ufw
		useradd userdel usermod passwd defaults security osascript`: machine,

		"hench gnhf hench-fleet claude claude-code codex gemini opencode cursor-agent aider": agents,
	})
}

// localSubcommands lists what an outward program does without reaching out.
func localSubcommands(program string) string {
	switch program {
	case "terraform", "tofu", "packer":
		return "fmt validate"
	case "helm":
		return "lint template unittest"
	case "kubectl":
		return "kustomize"
	case "goreleaser", "twine":
		return "check"
	case "vsce":
		return "package ls"
	case "wrangler":
		return "types"
	case "cdk":
		return "synth"
	}
	return ""
}
