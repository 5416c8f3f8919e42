create or replace function kj.check_plan(
  tool text, source text, plan jsonb, policy jsonb, context text default null, type text default 'coder',
  cwd text default null, sandbox boolean default false
)
returns jsonb
language plpgsql stable security definer set search_path = ''
as $$
declare
  here kernel.context;
begin
  if context is null then
    select t.name, t.performer_id, cwd, sandbox, array[tool]
    into here.type, here.performer_id, here.cwd, here.sandbox, here.bindings
    from kernel.find_type(type) t;
  else
    here.id := kernel.find_context(context);
    select * into here from kernel.context c where c.id = here.id;
  end if;
  return kernel.judge(here, tool, source, plan, policy, '{}');
end $$;

comment on function kj.check_plan is
  'Judge a plan from `kj gate check`, for a context or for a new one. It records nothing.';
