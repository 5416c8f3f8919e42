create or replace function kernel.require_secret(secret text)
returns void
language plpgsql stable
as $$
begin
  perform kernel.require_person('search for a secret or redact one');
  perform kernel.require_self_or_default_reviewer(null, 'search for a secret or redact one');
  if secret is null or length(secret) not between 8 and 16384 or secret !~ '[^*\s]' then
    raise 'a secret is 8 to 16,384 characters, and not all stars or spaces'
      using errcode = 'KJO01', hint = 'give a short one with the text beside it, and a long one in parts';
  -- Masking "completed" or "tool_result" would damage every context, and for good.
  elsif exists (
    select from pg_proc p
    where p.pronamespace = any ('{kj, kj_worker, kernel}'::regnamespace[]) and secret ~ '^[a-z_]+$'
      and strpos(p.prosrc, secret) > 0
  ) or exists (select from kernel.character c where strpos(c.name, secret) > 0) then
    raise 'that is a name or a word that the kernel itself uses'
      using errcode = 'KJO02', hint = 'give it with the text beside it, as in password=WORD';
  end if;
end $$;

comment on function kernel.require_secret is 'Refuse all but the default reviewer, and a secret that is too common.';
