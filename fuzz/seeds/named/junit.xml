<testsuites><testsuite><testcase name="Run multi-stage test e2e - e2e-install container test"><failure>no</failure></testcase></testsuite></testsuites>
