create or replace function kj.require_keepable(context text)
returns kj.attempts
language plpgsql stable security definer set search_path = ''
as $$
declare
  wanted uuid := (kj.context(context)).id;
  attempt kj.attempts := (select a from kj.attempts_of(context) a where a.id = wanted);
  rival text := (select a.label from kj.attempts_of(context) a where a.fate = 'kept' and a.id <> wanted);
begin
  -- The work goes on outside the try's budget and sandbox.
  perform kernel.require_operator('keep an attempt');
  if attempt.id is null then
    raise '% is a try, and only one of its attempts can be kept', to_json(context)
      using errcode = 'KJW24', hint = format('see `kj attempt list %s`', context);
  elsif attempt.ended_at is null then
    raise '% has not finished', attempt.label
      using errcode = 'KJW25', hint = format('wait with `kj try --rejoin %s`, or stop it with `kj interrupt`', attempt.try_label);
  elsif rival is not null or attempt.fate = 'dropped' or attempt.start_digest is null then
    raise '% cannot be kept, since %', attempt.label,
      coalesce(rival || ' was', case when attempt.fate = 'dropped' then 'it was dropped' else 'it never got its files' end)
      using errcode = 'KJW26', hint = format('`kj attempt diff %s` prints its work, for `git apply`', attempt.label);
  end if;
  return attempt;
end $$;

comment on function kj.require_keepable is 'An attempt, unless kj.keep_attempt would refuse it.';
