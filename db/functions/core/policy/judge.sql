create or replace function kernel.judge(
  here kernel.context, tool text, source text, plan jsonb, policy jsonb, options jsonb
)
returns jsonb
language plpgsql stable
as $$
declare
  leaves boolean := here.sandbox and options @> '{"outside_sandbox": true}';
  -- Only commands are confined. The other tools run in the worker.
  is_confined boolean := here.sandbox and not leaves and tool = 'shell';
  exact bigint[] := array(
    select r.id from kernel.rules_for(here, is_confined, leaves) r
    where r.source = judge.source and r.tool = judge.tool and plan -> 'variables' = '{}'
  );
  connections jsonb := (
    select coalesce(jsonb_agg(jsonb_build_object(
      'text', 'connect ' || host, 'summary', 'connects to ' || host, 'effect', 'write', 'words', array['connect', host],
      'family', array['connect', host], 'connects', true
    )), '[]')
    from jsonb_array_elements_text(options -> 'hosts') host where is_confined
  );
  statements jsonb;
  remembered text;
  worst jsonb;
begin
  policy := policy || kernel.allowances(here.id);
  select coalesce(jsonb_agg(s - '{pass,target,target_is_new,is_kj}'::text[] || to_jsonb(j) order by n), '[]')
  into statements
  from jsonb_array_elements(plan -> 'statements' || connections) with ordinality e (s, n),
    kernel.judge_statement(here, tool, s, policy, exact, is_confined, leaves) j;
  -- What ran confined may have changed the very files that a harmless command would now obey.
  if leaves then
    remembered := coalesce('remembered rule ' || exact[1], (
      select min(s ->> 'rule') from jsonb_array_elements(statements) s
      where s ->> 'verdict' = 'allow' and s ->> 'rule' like 'remembered rule %'
    ));
    statements := statements || jsonb_build_object(
      'text', '', 'summary', 'runs outside the sandbox', 'effect', 'unknown', 'words', '[]'::jsonb, 'family', null,
      'leaves', true, 'verdict', case when remembered is null then 'ask' else 'allow' end,
      'rule', coalesce(remembered, 'built in: leaving the sandbox asks'), 'is_pinned', false
    );
  end if;

  select s into worst from jsonb_array_elements(statements) with ordinality e (s, n)
  order by array_position('{deny,ask,allow}', s ->> 'verdict'), s ->> 'is_pinned' desc, s ? 'leaves' desc,
    s ->> 'rule' like 'built in: reads%', n
  limit 1;
  return jsonb_build_object(
    'verdict', coalesce(worst ->> 'verdict', 'allow'), 'rule', coalesce(worst ->> 'rule', 'built in: it does nothing'),
    'effect', coalesce((
      select s ->> 'effect' from jsonb_array_elements(statements) s
      order by array_position('{destroy,unknown,write,read}', s ->> 'effect') limit 1
    ), 'read'),
    'statements', statements, 'variables', plan -> 'variables', 'sandboxed', is_confined
  );
end $$;

comment on function kernel.judge is
  'Judge a planned call. One denied statement denies it all, and it is allowed only if every statement is.';
