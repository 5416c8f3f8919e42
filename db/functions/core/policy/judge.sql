create or replace function kernel.judge(
  here kernel.context, tool text, source text, plan jsonb, policy jsonb, outside boolean
)
returns jsonb
language plpgsql stable
as $$
declare
  leaves boolean := here.sandbox and outside;
  -- Only commands are confined. The other tools run in the worker.
  is_confined boolean := here.sandbox and not outside and tool = 'shell';
  exact bigint[] := array(
    select r.id from kernel.remembered r
    where r.source = judge.source and r.tool = judge.tool and plan -> 'variables' = '{}'
      and (r.scope = 'always' or r.context_id = here.id or kernel.is_in_project(here.cwd, r.cwd))
  );
  statements jsonb;
  worst jsonb;
begin
  select coalesce(jsonb_agg(s - '{pass,target,target_is_new,is_kj}'::text[] || to_jsonb(j) order by n), '[]')
  into statements
  from jsonb_array_elements(plan -> 'statements') with ordinality e (s, n),
    kernel.judge_statement(here, tool, s, policy, exact, is_confined) j;
  -- What ran confined may have changed the very files that a harmless command would now obey.
  if leaves then
    statements := statements || '{"text": "", "summary": "runs outside the sandbox", "effect": "unknown", "words": [],
      "family": null, "verdict": "ask", "rule": "built in: leaving the sandbox always asks", "is_pinned": true}';
  end if;

  select s into worst from jsonb_array_elements(statements) with ordinality e (s, n)
  order by array_position('{deny,ask,allow}', s ->> 'verdict'), s ->> 'is_pinned' desc,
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
