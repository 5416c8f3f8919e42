create or replace function kj.start(
  prompt text default null, context text default null, label text default null, type text default 'coder',
  model text default null, cwd text default null, sandbox boolean default null, planning boolean default null,
  money numeric default null, attachments text[] default null, environment jsonb default null,
  allow jsonb default null, headless boolean default false
)
returns bigint
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint;
  live bigint;
begin
  if num_nonnulls(context, label) <> 1 or (context is not null and num_nonnulls(cwd, environment) > 0) then
    raise 'a start is either in a context that exists or in a new one'
      using errcode = 'KJ520', hint = 'give a context, or else a label with any cwd and environment';
  end if;

  if context is null then
    context := kj.create_context(label, type, model, cwd, sandbox => sandbox, environment => environment);
  else
    target := kernel.lock_context(context);
    select t.id into live from kernel.turn t where t.context_id = target and t.ended_at is null;
    if prompt is null and live is null then
      raise '% has no turn under way', (select c.label from kernel.context c where c.id = target)
        using errcode = 'KJ521', hint = 'give a prompt, or read its last reply with `kj wait`';
    end if;
    perform kj.set_context(context, model, sandbox => sandbox) where num_nonnulls(model, sandbox) > 0;
    perform kernel.enqueue_rc(target, 'attach');
  end if;
  perform kj.set_planning(context, planning) where planning is not null;
  perform kj.set_budget(context, money => money) where money is not null;

  if live is null or prompt is not null or cardinality(attachments) > 0 then
    live := kj.drive(context, prompt, attachments);
    update kernel.turn t set is_headless = true where t.id = live and headless;
  end if;
  perform kernel.allow_for_turn(live, allow) where allow <> '[]';
  return live;
end $$;

comment on function kj.start is
  'Set up a new context under `label`, or go on in `context`, and prompt it. Returns the turn''s id; with no prompt, '
  'that of the turn under way. Null keeps a setting. `allow` is patterns such as [["npm", "test"]], which hold for '
  'this prompt alone. With `headless`, its model can put no question. If any part is refused, '
  'nothing has changed.';
