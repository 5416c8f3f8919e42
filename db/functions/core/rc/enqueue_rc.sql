create or replace function kernel.enqueue_rc(target bigint, step text)
returns void
language plpgsql
as $$
begin
  if step is null or step not in ('create', 'fork', 'attach', 'drift', 'tick', 'rotate') then
    raise '% is not an rc step', to_json(step)
      using errcode = 'KJ314', hint = 'use create, fork, attach, drift, tick or rotate';
  end if;
  perform kernel.enqueue(
    target, 'rc', argument => jsonb_build_object('step', step, 'done', '[]'::jsonb, 'requester', kernel.caller())
  );
end $$;

comment on function kernel.enqueue_rc is 'Queue one step of a locked context''s rc.';
