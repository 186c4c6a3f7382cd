package cli

type showCommand struct{ experimentArgs }

func (c showCommand) Run(a *app) error {
	e, err := c.load(a.registry)
	if err != nil {
		return err
	}
	text, err := e.YAML()
	if err == nil {
		_, err = a.stdout.Write(text)
	}
	return err
}
