create or replace function kj_worker.desktop(name text, out id bigint, out screen jsonb, out launched jsonb)
language plpgsql stable security definer set search_path = ''
as $$
declare
  acting bigint := (kernel.acting_context()).id;
begin
  perform kernel.require_service();
  select e.id, e.screen, (
    select coalesce(jsonb_agg(a.process), '[]') from kernel.desktop_action a
    where a.evidence_id = e.id and a.process is not null
  )
  into id, screen, launched
  from kernel.evidence e
  where e.name = desktop.name collate "C" and e.kind = 'desktop' and e.ended_at is null and case
    when acting is not null then e.context_id = acting and e.performer_id = kernel.actor()
    else kernel.actor() in (e.performer_id, kernel.default_reviewer())
  end;
  if not found then
    raise 'you have no open desktop named %', to_json(name)
      using errcode = 'KJV05', hint = 'start one with `kj evidence desktop start NAME`';
  end if;
end $$;

comment on function kj_worker.desktop is
  'An open desktop of the caller''s. A model reaches only its context''s, and the default reviewer any.';
